#include "api/cli/progress.h"

#include <glib.h>
#include <stdio.h>
#include <unistd.h>

#include "base/units.h"

#define ERASE_LINE "\r\033[K"

enum { FIRST_DRAW_US = 300000, REDRAW_US = 100000 };

ProgressLine progress_line_start(uint32_t logs)
{
    bool on_terminal = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    return (ProgressLine){on_terminal, .next_us = g_get_monotonic_time() + FIRST_DRAW_US, .logs = logs};
}

void progress_line_update(void *context, int64_t bytes)
{
    ProgressLine *line = context;
    if (!line->on_terminal || g_get_monotonic_time() < line->next_us)
        return;
    line->next_us = g_get_monotonic_time() + REDRAW_US;
    line->shown = true;
    if (line->logs > 1)
        fprintf(stderr, ERASE_LINE "Reading log %u of %u: %s", line->logs_done + 1, line->logs, bytes_text(bytes));
    else
        fprintf(stderr, ERASE_LINE "Reading the log: %s", bytes_text(bytes));
}

void progress_line_erase(ProgressLine *line)
{
    if (line->shown)
        fputs(ERASE_LINE, stderr);
    line->shown = false;
}
