/* Reads one log of a feed, and stores its runs. */
#pragma once

#include "service/fleet/feed.h"

typedef struct {
    int runs;
    char *run_id;    /* of the last */
    bool is_new;     /* some run was not stored before */
    bool is_whole;   /* every run is complete */
    GError *failure; /* with a feed's codes; an archive can have one beside its runs */
} Intake;

/* `partial_run` is the incomplete run that the log gave before, or NULL. */
Intake intake_log(const Service *service, Feed *feed, const FeedLog *log, const char *partial_run, bool is_backlog);
void intake_clear(Intake *intake);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Intake, intake_clear)
