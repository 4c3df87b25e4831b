/* Spark's join types, and what each allows. */
#pragma once

#include <stdbool.h>

typedef enum { SIDE_LEFT, SIDE_RIGHT, SIDE_BOTH, SIDE_NONE } Side;

typedef enum {
    JOIN_INNER,
    JOIN_LEFT_OUTER,
    JOIN_RIGHT_OUTER,
    JOIN_FULL_OUTER,
    JOIN_LEFT_SEMI,
    JOIN_LEFT_ANTI,
    JOIN_CROSS,
    JOIN_EXISTENCE,
    JOIN_LEFT_SINGLE,
    JOIN_UNKNOWN,
    JOIN_TYPE_COUNT,
} JoinType;

const char *side_name(Side side); /* NULL for SIDE_NONE */
Side side_other(Side side);
bool side_is_one(Side side); /* left or right */

const char *join_type_name(JoinType type); /* "left_outer"; NULL for JOIN_UNKNOWN */
/* Takes our names, the plan's ("LeftOuter") and those of DataFrame.join ("left", "outer", "semi"). */
JoinType join_type_parse(const char *text);

/* Whether a plan can rewrite it. Spark makes the other types only for itself, or without keys. */
bool join_is_rewritable(JoinType type);
/* Whether this side's rows are returned when nothing matches them. */
bool join_keeps_unmatched(JoinType type, Side side);
/* Whether this side's rows may be sent to several tasks, as by a broadcast or a salted join's copies. */
bool join_can_copy(JoinType type, Side side);
