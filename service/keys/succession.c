#include "service/keys/succession.h"

#include <string.h>

#define IF_MEANT "Nothing was stored. If that is meant, post them again with redefine=true"

static char *key_names(const Counts *counts)
{
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < counts->keys.count; i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", counts->keys.items[i].name);
    return g_string_free(names, false);
}

static bool have_same_key_names(const Counts *a, const Counts *b)
{
    for (size_t i = 0; i < a->keys.count; i++)
        if (columns_find(b->keys, a->keys.items[i].name) < 0)
            return false;
    return true;
}

/* As "payments.merchant_id" is for merchant_id. */
static bool is_named_for(const char *table, const Counts *counts)
{
    const char *dot = strrchr(table, '.');
    return dot && counts->keys.count == 1 && g_ascii_strcasecmp(dot + 1, counts->keys.items[0].name) == 0;
}

static bool is_of_other_columns(const char *table, const Counts *previous, const Counts *counts)
{
    if (counts->keys.count != previous->keys.count)
        return true;
    if (!counts_name_their_keys(counts)) {
        /* Only their values can tell. */
        Counts values = *counts;
        values.doubtful_as_text = 0;
        g_autoptr(Counts) retyped = counts_retype(&values, previous->keys, NULL);
        return !retyped;
    }
    if (is_named_for(table, counts))
        return false;
    if (counts_name_their_keys(previous))
        return !have_same_key_names(counts, previous);
    return counts->keys.count == 1 && strchr(table, '.');
}

static bool inherit(const Counts *previous, Counts **counts, GError **error)
{
    Counts *next = *counts;
    if (!counts_name_their_keys(next))
        for (size_t i = 0; i < next->keys.count; i++)
            next->keys.items[i].name = arena_strdup(next->arena, previous->keys.items[i].name);
    if (!have_same_key_names(next, previous))
        return true;
    if (!next->columns.count)
        next->columns = columns_copy(previous->columns, next->arena);
    g_autoptr(GError) misfit = NULL;
    if (next->types_stated || !previous->types_stated || counts_retype_in_place(counts, previous->keys, &misfit))
        return true;
    if (next->doubtful_as_text)
        return fail(error, ERROR_BAD_INPUT, "%s", misfit->message);
    counts_warn(next, "the keys do not fit the types that the last snapshot stated, so theirs were inferred");
    return true;
}

bool succession_admit(const char *table, const Counts *previous, Counts **counts, GError **error)
{
    if (!(*counts)->head_count)
        return !previous->head_count ||
               fail(error, ERROR_BAD_INPUT,
                    "the counts list no key that has rows, as when their query fails or its input is late, and would "
                    "take the salts from every plan on this table. " IF_MEANT);
    bool is_defined = previous->head_count || previous->types_stated;
    if (!is_defined)
        return true;
    if (!is_of_other_columns(table, previous, *counts))
        return inherit(previous, counts, error);
    g_autofree char *had = key_names(previous), *given = key_names(*counts);
    if (!counts_name_their_keys(*counts))
        return fail(error, ERROR_BAD_INPUT,
                    "the counts name no column, and their keys do not fit this table's (%.200s). " IF_MEANT, had);
    return fail(error, ERROR_BAD_INPUT, "the counts are of %.200s, but this table's are of %.200s. " IF_MEANT, given,
                counts_name_their_keys(previous) ? had
                : strrchr(table, '.')            ? strrchr(table, '.') + 1
                                                 : had);
}
