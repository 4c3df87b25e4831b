/* Quantities as people read them. The text lives to the end of the full expression: printf("%s", bytes_text(n)). */
#pragma once

#include <stdint.h>

typedef struct {
    char text[32];
} UnitText;

UnitText format_bytes(int64_t bytes);
UnitText format_count(int64_t count);
UnitText format_duration(int64_t milliseconds);

#define bytes_text(bytes) (format_bytes(bytes).text)             /* "124 MiB", "2.1 GiB" */
#define count_text(count) (format_count(count).text)             /* "2,758,765" */
#define duration_text(duration) (format_duration(duration).text) /* "80 ms", "2.1 s", "5 min 3 s" */
