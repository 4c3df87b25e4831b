#include "model/drift.h"
#include "parsers/counts/counts.h"
#include "tests/support/test.h"

static Counts *counts_of(const char *text)
{
    g_autoptr(Source) source = source_from_memory(text, strlen(text));
    return counts_read(source, &default_limits, NULL);
}

static void assert_drift(const char *before, const char *after, const char *expected)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Counts) previous = before ? counts_of(before) : NULL;
    g_autoptr(Counts) current = counts_of(after);
    const Drift *drift = drift_between(previous, current, arena);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t kind = 0; kind < DRIFT_KINDS; kind++)
        for (size_t i = 0; i < drift->counts[kind]; i++) {
            g_autofree char *key = key_describe(drift->keys[kind][i].columns, drift->keys[kind][i].key);
            g_string_append_printf(text, "%c%s ", "+-^v"[kind], key);
        }
    ck_assert_str_eq(text->str, expected);
}

TEST(only_hot_keys_that_really_changed_drift)
{
    assert_drift("k,n\n1,900000\n2,500000\n3,400000\n4,300000\n5,12\n6,10\n8,200000\n",
                 "k,n\n1,910000\n2,800000\n4,200000\n5,700000\n6,30\n7,3\n8,9\n,100000\n", "+5 +NULL -3 -8 ^2 v4 ");
}

TEST(a_first_snapshot_is_all_new)
{
    assert_drift(NULL, "k,n\n1,900000\n2,5\n", "+1 ");
}

TEST(keys_are_matched_across_inferred_types)
{
    assert_drift("k,n\n1,900\nx,800\n", "k,n\n1,900\n", "-\"x\" ");
    assert_drift("a,b,n\n1,1,900\n", "k,n\n1,900\n", "+1 -(1, 1) ");
}
