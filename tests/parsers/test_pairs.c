#include <inttypes.h>

#include "parsers/counts/columns.h"
#include "parsers/table/pairs.h"
#include "tests/support/test.h"

static const struct {
    const char *header, *usual, *odd[12];
} tables[] = {
    {"k,count\n",
     "%d,%d\n",
     {",5\n", "\\N,5\n", "007,5\n", "\"a,b\",5\n", "k,count\n", "\n", "1,123456789\n", "1,5\r\n", "\uFEFF1,5\n",
      "1, 5\n", "1,\"5\"\n"}},
    {"k\tcount\r\n",
     "key %d\t%d\r\n",
     {"\t5\r\n", "a\t5\n", "\"a\"\"b\"\t5\r\n", "a\t1,000\r\n", "a\t0\r\n", "a\t5\t\r\n"}},
    {"k,count\n", "\"%d\",%d\n", {"\"\",5\n", "1,5\n", "\"a\nb\",5\n", "\"a,b\",5\n"}},
    {"dialect=spark-sql\n", "k%d\t%d\n", {"NULL\t5\n", "\t5\n", "\"a\t5\n", "\\N\t5\n"}},
    {"",
     "{\"k\":%d,\"count\":%d}\n",
     {"{\"count\":5}\n", "{\"k\":null,\"count\":5}\n", "{\"k\":-1.5,\"count\":5}\n", "{\"count\":1,\"k\":5}\n",
      "{\"k\":1,\"count\":5}{\"k\":2,\"count\":6}\n", "{\"k\":\"1\",\"count\":5}\n"}},
    {"", "{\"k\": \"a, %d\", \"count\": %d},\n", {"{\"k\": \"\\n\", \"count\": 5},\n", "{\"k\": 1, \"count\": 5},\n"}},
};

/* Every row with its line, then any error. Counts those that came as pairs, if asked to take any so. */
static GString *read_all(const GString *text, size_t *paired)
{
    g_autoptr(Source) source = source_from_memory(text->str, text->len);
    g_autoptr(GError) error = NULL;
    g_autoptr(Table) table =
        table_open(source, &(TableOptions){.count_name_sureness = count_name_sureness}, &default_limits, &error);
    g_autofree Pairs *pairs = g_new0(Pairs, 1);
    GString *rows = g_string_new(NULL);
    for (;;) {
        if (paired)
            table_next_pairs(table, 0, 1, pairs);
        for (size_t i = 0; i < pairs->count; i++, ++*paired) {
            Field key = pairs_key(pairs, i);
            g_string_append_printf(rows, "%" PRId64 " %d %.*s %u\n", pairs->first_line + (int64_t)i, key.kind,
                                   (int)key.length, key.text, pairs->items[i].number);
        }
        const Field *row = table_next(table, &error);
        if (!row)
            return g_string_append(rows, error ? error->message : "");
        g_string_append_printf(rows, "%" PRId64 " %d %.*s %.*s\n", table_line(table), row[0].kind, (int)row[0].length,
                               row[0].text, (int)row[1].length, row[1].text);
    }
}

TEST_LOOP(pairs_are_the_rows_that_the_ordinary_reader_gives, G_N_ELEMENTS(tables))
{
    enum { LINES_BETWEEN_ODD_ONES = 1500 };
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    g_autoptr(GString) text = g_string_new(tables[_i].header);
    for (const char *const *odd = tables[_i].odd; *odd; odd++) {
        for (int i = 0; i < LINES_BETWEEN_ODD_ONES; i++)
            g_string_append_printf(text, tables[_i].usual, 1 + (g_rand_int(random) >> g_rand_int_range(random, 2, 31)),
                                   g_rand_int_range(random, 0, PAIRS_LARGEST_NUMBER) >>
                                       g_rand_int_range(random, 0, 24));
        g_string_append(text, *odd);
    }
    for (int i = 0; i < LINES_BETWEEN_ODD_ONES; i++)
        g_string_append_printf(text, tables[_i].usual, i + 1, i);
    size_t paired = 0;
    g_autoptr(GString) ordinary = read_all(text, NULL), quick = read_all(text, &paired);
    ck_assert(g_string_equal(ordinary, quick));
#ifdef __x86_64__
    ck_assert(paired > LINES_BETWEEN_ODD_ONES || !__builtin_cpu_supports("avx2"));
#endif
}
