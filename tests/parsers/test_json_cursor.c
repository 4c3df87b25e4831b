#include "parsers/json/cursor.h"
#include "tests/support/test.h"

static void append_letters(GString *text, GRand *random, const char *letters, int count)
{
    while (count-- > 0)
        g_string_append_c(text, letters[g_rand_int_range(random, 0, (int)strlen(letters))]);
}

TEST(a_part_is_found_where_memmem_finds_it)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) text = g_string_new(NULL), part = g_string_new(NULL);
        append_letters(text, random, "ab\xe9", g_rand_int_range(random, 1, 70));
        append_letters(part, random, "ab\xe9", g_rand_int_range(random, 1, 6));
        g_autofree char *exact = g_memdup2(text->str, text->len); /* so that a sanitizer sees a read past its end */
        ck_assert(slice_find((Slice){exact, text->len}, part->str) == memmem(exact, text->len, part->str, part->len));
    }
    ck_assert_ptr_null(slice_find((Slice){0}, "a"));
}

TEST_LOOP(a_leap_ends_where_a_walk_does, JSON_AVX512 + 1)
{
    JsonIndex index = json_index_new();
    index.instructions = MIN(index.instructions, (JsonInstructions)_i);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int outcomes[JSON_TOO_DEEP + 1] = {0};
    for (int round = 0; round < 3000; round++) {
        g_autoptr(GString) line = g_string_new("[[[[[[[[");
        append_letters(line, random, round % 2 ? "[]{}\"" : "[]{}\"\\bbbbbbbbbbbbbbbbbbbb",
                       g_rand_int_range(random, 0, 900));
        size_t length = g_string_append_c(line, '\n')->len;
        append_letters(line, random, "]", JSON_PADDING);
        JsonCursor walking = cursor_open(&index, line->str, length, 16), leaping = walking;
        cursor_skip(&walking);
        cursor_skip_large(&leaping);
        ck_assert(leaping.at == walking.at && leaping.fault == walking.fault);
        outcomes[walking.fault]++;
    }
    json_index_clear(&index);
    ck_assert(outcomes[JSON_FINE] > 100 && outcomes[JSON_BROKEN] > 100 && outcomes[JSON_TOO_DEEP] > 100);
}
