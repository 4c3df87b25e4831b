#include "model/join_type.h"

#include <glib.h>

static const struct {
    const char *name;
    const char *spellings[3]; /* in lower case, without separators */
    bool keeps_unmatched[2], can_copy[2];
} types[] = {
    [JOIN_INNER] = {"inner", {"inner"}, {false, false}, {true, true}},
    [JOIN_LEFT_OUTER] = {"left_outer", {"leftouter", "left"}, {true, false}, {false, true}},
    [JOIN_RIGHT_OUTER] = {"right_outer", {"rightouter", "right"}, {false, true}, {true, false}},
    [JOIN_FULL_OUTER] = {"full_outer", {"fullouter", "full", "outer"}, {true, true}, {false, false}},
    [JOIN_LEFT_SEMI] = {"left_semi", {"leftsemi", "semi"}, {false, false}, {false, true}},
    [JOIN_LEFT_ANTI] = {"left_anti", {"leftanti", "anti"}, {true, false}, {false, true}},
    [JOIN_CROSS] = {"cross", {"cross"}, {false, false}, {true, true}},
    [JOIN_EXISTENCE] = {"existence", {"existence", "existencejoin"}, {true, false}, {false, true}},
    [JOIN_LEFT_SINGLE] = {"left_single", {"leftsingle"}, {true, false}, {false, true}},
    [JOIN_UNKNOWN] = {0},
};

const char *side_name(Side side)
{
    static const char *const names[] = {"left", "right", "both", NULL};
    return names[side];
}

Side side_other(Side side)
{
    return side == SIDE_LEFT ? SIDE_RIGHT : SIDE_LEFT;
}

const char *join_type_name(JoinType type)
{
    return types[type].name;
}

JoinType join_type_parse(const char *text)
{
    g_autoptr(GString) folded = g_string_new(NULL);
    for (; *text; text++)
        if (*text != '_' && *text != ' ')
            g_string_append_c(folded, g_ascii_tolower(*text));
    for (JoinType type = 0; type < JOIN_UNKNOWN; type++)
        for (size_t i = 0; i < G_N_ELEMENTS(types[type].spellings); i++)
            if (g_strcmp0(types[type].spellings[i], folded->str) == 0)
                return type;
    return JOIN_UNKNOWN;
}

bool side_is_one(Side side)
{
    return side == SIDE_LEFT || side == SIDE_RIGHT;
}

bool join_is_rewritable(JoinType type)
{
    return type != JOIN_CROSS && type != JOIN_EXISTENCE && type != JOIN_LEFT_SINGLE && type != JOIN_UNKNOWN;
}

bool join_keeps_unmatched(JoinType type, Side side)
{
    return side <= SIDE_RIGHT && types[type].keeps_unmatched[side];
}

bool join_can_copy(JoinType type, Side side)
{
    return side <= SIDE_RIGHT && types[type].can_copy[side];
}
