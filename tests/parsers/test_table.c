#include "parsers/table/table.h"
#include "tests/support/test.h"

static Column sample_columns[] = {{"id", {TYPE_BIGINT}}, {"memo", {TYPE_STRING}}, {"at", {TYPE_TIMESTAMP}}};

/* The rows as values of `sample_columns`, or the error. */
static char *read_sample(const char *text, const Limits *limits)
{
    Columns columns = {sample_columns, G_N_ELEMENTS(sample_columns)};
    g_autoptr(GError) error = NULL;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Source) source = source_from_memory(text, strlen(text));
    g_autoptr(Table) table = table_open(source, &(TableOptions){columns}, limits, &error);
    g_autoptr(GString) rows = g_string_new(NULL);
    for (const Field *fields; !error && (fields = table_next(table, &error));) {
        Value values[G_N_ELEMENTS(sample_columns)] = {0};
        for (size_t i = 0; i < columns.count && !error; i++) {
            int place = columns_find(table_columns(table), columns.items[i].name);
            ck_assert_int_ge(place, 0);
            table_value(table, &fields[place], &columns.items[i], arena, &values[i], &error);
        }
        g_autofree char *row = error ? NULL : key_describe(columns, values);
        g_string_append(rows, row ? row : "");
    }
    return g_strdup(error ? error->message : rows->str);
}

static const char *const samples[] = {
    "id,memo,at\n1234,\"a,b\",2024-01-31T20:00:00.000Z\n,\"\",\n",
    "1234,\"a,b\",2024-01-31 20:00:00\n,\"\",\n",
    "Sample of payments\n\nAT;Memo;ID\n31.01.2024 20:00;a,b;1.234\n;\"\";\n;;\n",
    "id\tmemo\tat\tmore\n1,234\ta,b\t1/31/2024 8:00 PM\tx\nNULL\t\"\"\t\\N\t\n",
    "id,memo,at\n1234,\"a,b\",\"Jan 31, 2024 21:00:00+01:00\"\n,\"\",\n",
    "{\"id\":1234,\"memo\":\"a,b\",\"at\":1706731200000000,\"data\":[{\"x\":\"]\"}]}\n{\"memo\":\"\"}\n",
};

TEST_LOOP(every_spelling_gives_the_same_rows, G_N_ELEMENTS(samples))
{
    g_autofree char *rows = read_sample(samples[_i], &default_limits);
    ck_assert_str_eq(rows, "(1234, \"a,b\", 2024-01-31T20:00:00Z)(NULL, \"\", NULL)");
}

TEST(a_member_that_is_always_null_is_still_a_column)
{
    g_autofree char *rows = read_sample("{\"id\":1}", &default_limits);
    ck_assert_str_eq(rows, "(1, NULL, NULL)");
}

TEST(a_date_that_reads_two_ways_is_refused)
{
    g_autofree char *rows = read_sample("id,memo,at\n1,a,01/02/2024\n", &default_limits);
    assert_contains(rows, "line 2: \"01/02/2024\" in column at may be day-first or month-first");
}

static const struct {
    const char *text;
    bool has_units;
} first_rows[] = {
    {"k,amount,day\n-,$,\n1,2.5,2024-01-31\n", true},
    {"k,time,memo\n\n,ms,(text)\n1,20,a\n2,,b\n", true},
    {"k,amount\nNULL,NaN\n1,2.5\n", false},
    {"k,memo\nnone,a\n1,b\n", false},
    {"k,amount\nnone,3\n1,4\n", false},
    {"k,amount\nnone,\n1,4\nother,5\n", false},
};

TEST_LOOP(a_row_of_units_is_not_taken_for_data, G_N_ELEMENTS(first_rows))
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Source) source = source_from_memory(first_rows[_i].text, strlen(first_rows[_i].text));
    g_autoptr(Table) table = table_open(source, &(TableOptions){{&(Column){"k"}, 1}}, &default_limits, &error);
    if (first_rows[_i].has_units) {
        ck_assert_ptr_null(table);
        assert_contains(error->message, "like a row of units");
        return;
    }
    ck_assert_ptr_nonnull(table_next(table, &error));
    ck_assert_int_eq(table_line(table), 2);
}

TEST(a_long_row_is_read_up_to_the_limit)
{
    g_autofree char *memo = g_strnfill(3 * MIB, 'x');
    g_autofree char *text = g_strdup_printf("id,memo,at\n1,\"%s\",\n2,b,\n", memo);
    g_autofree char *rows = read_sample(text, &default_limits);
    ck_assert(strlen(rows) > 3 * MIB && g_str_has_suffix(rows, "x\", NULL)(2, \"b\", NULL)"));
    Limits limits = default_limits;
    limits.line_bytes = MIB;
    g_autofree char *refusal = read_sample(text, &limits);
    assert_contains(refusal, "line 2 is too long");
}

typedef enum { AS_RFC, AS_SPARK, AS_JSON } Style;

static void write_memo(GString *text, const char *memo, Style style)
{
    if (style == AS_JSON) {
        g_autoptr(json_t) json = json_string(memo);
        g_autofree char *quoted = json_dumps(json, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
        g_string_append(text, quoted);
        return;
    }
    bool quoted = !*memo || strpbrk(memo, ",\"\r\n");
    g_string_append(text, quoted ? "\"" : "");
    for (; *memo; memo++) {
        if (*memo == '"' || (quoted && style == AS_SPARK && *memo == '\\'))
            g_string_append_c(text, style == AS_SPARK ? '\\' : '"');
        g_string_append_c(text, *memo);
    }
    g_string_append(text, quoted ? "\"" : "");
}

TEST_LOOP(awkward_strings_survive_each_quoting_across_blocks, 3)
{
    static const char *const pieces[] = {"a", "plain text", ",", "\"", "\\", "\n", "\r\n", " ", "é", ";", "|", "7"};
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    g_autoptr(GString) text = g_string_new(_i == AS_JSON ? "" : "id,memo,at\n");
    g_autoptr(GString) expected = g_string_new(NULL);
    for (int row = 0; text->len < 1200000; row++) {
        g_autoptr(GString) memo = g_string_new(NULL);
        for (int length = g_rand_int_range(random, 0, 30); length--;)
            g_string_append(memo, pieces[g_rand_int_range(random, 0, row % 3 ? G_N_ELEMENTS(pieces) : 3)]);
        g_string_append_printf(text, _i == AS_JSON ? "{\"id\":%d,\"memo\":" : "%d,", row);
        write_memo(text, memo->str, _i);
        g_string_append(text, _i == AS_JSON ? "}\n" : ",\r\n");
        Value values[] = {{.integer = row}, {.bytes = memo->str, .length = memo->len}, NULL_VALUE};
        g_autofree char *described = key_describe((Columns){sample_columns, 3}, values);
        g_string_append(expected, described);
    }
    g_autofree char *rows = read_sample(text->str, &default_limits);
    ck_assert_msg(g_str_equal(rows, expected->str), "%.200s", rows);
}

TEST(short_numbers_convert_at_every_length)
{
    for (uint32_t length = 0; length <= 17; length++) {
        char text[] = "90817263549081726,        ";
        int64_t number;
        g_autofree char *digits = g_strndup(text, length);
        ck_assert(field_short_number(&(Field){text, length}, &number) == (length >= 1 && length <= 16));
        ck_assert(length < 1 || length > 16 || number == g_ascii_strtoll(digits, NULL, 10));
        for (uint32_t place = 0; place < length; place++) {
            text[place] = "/:\xFA"[place % 3];
            ck_assert(!field_short_number(&(Field){text, length}, &number));
            text[place] = '9';
        }
    }
}
