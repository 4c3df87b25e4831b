/* A line on standard error that shows long work going on. It appears only on a terminal, after a moment. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool on_terminal;
    _Atomic bool shown;
    _Atomic int64_t next_us; /* when to draw again */
    _Atomic uint32_t logs_done;
    uint32_t logs;
} ProgressLine;

ProgressLine progress_line_start(uint32_t logs);
void progress_line_update(void *line, int64_t bytes); /* from any thread */
void progress_line_erase(ProgressLine *line);
