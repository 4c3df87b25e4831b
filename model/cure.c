#include "model/cure.h"

const char *const remedy_names[] = {
#define X(constant, name) #name,
    REMEDIES(X)
#undef X
        NULL,
};
const char *const cure_state_names[] = {"left_alone", "planned", "working", "withdrawn", "retired", NULL};
const char *const control_names[] = {"auto", "pinned", "stopped", NULL};
const char *const outcome_status_names[] = {"left_alone", "planned", "applied", "withdrawn", NULL};
const char *const fault_names[] = {"no_help", "costly", "query_failed", "declined", NULL};

int cure_name_index(const char *const *names, const char *name)
{
    for (int i = 0; name && names[i]; i++)
        if (g_str_equal(names[i], name))
            return i;
    return -1;
}

bool cure_is_served(const Cure *cure)
{
    if (!cure->order || cure->control == CONTROL_STOPPED)
        return false;
    return cure->control == CONTROL_PINNED || cure->state == CURE_PLANNED || cure->state == CURE_WORKING;
}

bool cure_knows_savings(const Cure *cure)
{
    return cure->before.finished && cure->after.finished;
}
