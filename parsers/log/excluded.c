#include "parsers/log/excluded.h"

#include "parsers/log/event.h"

enum { LONGEST_VALUE = 1 << 16 };

/* What is lost without these events; NULL if little is. */
static const char *loss_of(EventKind kind)
{
    switch (kind) {
    case EVENT_TASK_END:
        return "the tasks' metrics";
    case EVENT_STAGE_SUBMITTED:
    case EVENT_STAGE_COMPLETED:
        return "how each stage ran";
    case EVENT_JOB_START:
    case EVENT_JOB_END:
        return "how each job ran";
    case EVENT_SQL_START:
        return "the queries' plans";
    case EVENT_SQL_UPDATE:
        return "the plans that AQE ran";
    case EVENT_SQL_END:
        return "how each query ended";
    case EVENT_DRIVER_UPDATES:
        return "AQE's partition sizes";
    default:
        return NULL;
    }
}

char *excluded_events_warning(Slice value)
{
    g_autofree char *text = json_unescape(value, LONGEST_VALUE);
    g_auto(GStrv) names = g_strsplit(text ? text : "", ",", -1);
    g_autoptr(GString) losses = g_string_new(NULL);
    for (char **name = names; *name; name++) {
        g_strstrip(*name);
        /* Only a name that we know is repeated, so no text of the user's is. */
        const char *loss = loss_of(event_kind_of((Slice){*name, strlen(*name)})), *dot = strrchr(*name, '.');
        if (loss && !strstr(losses->str, dot ? dot + 1 : *name))
            g_string_append_printf(losses, "%s%s (%s)", losses->len ? ", " : "", dot ? dot + 1 : *name, loss);
    }
    if (!losses->len)
        return NULL;
    return g_strdup_printf("spark.eventLog.excludedPatterns keeps events that a diagnosis needs out of this log: %s. "
                           "Take them off that list and run the job again.",
                           losses->str);
}
