#include <inttypes.h>

#include "parsers/counts/counts.h"
#include "tests/support/test.h"

static Counts *read_text(const char *text, GError **error)
{
    g_autoptr(Source) source = source_from_memory(text, strlen(text));
    return counts_read(source, &default_limits, error);
}

/* "bigint: 17=9000 NULL=5" */
static char *describe(const Counts *counts)
{
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < counts->keys.count; i++)
        g_string_append_printf(out, "%s%s", i ? "," : "", type_name(counts->keys.items[i].type));
    g_string_append_c(out, ':');
    for (size_t i = 0; i < counts->head_count; i++) {
        g_autofree char *key = key_describe(counts->keys, counts->head[i].key);
        g_string_append_printf(out, " %s=%" PRId64, key, counts->head[i].rows);
    }
    return g_string_free(out, false);
}

static void assert_reads_as(const char *text, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Counts) counts = read_text(text, &error);
    ck_assert_msg(counts, "%s\n%s", text, error->message);
    g_autofree char *description = describe(counts);
    ck_assert_msg(g_str_equal(description, expected), "%s\ngives %s", text, description);
}

static const char *const spellings[] = {
    "id,count\n17,2758765\n4,900000\n,12\n",
    "id,count\r\n17,2758765\r\n4,900000\r\n,12",
    "id,count\r17,2758765\r4,900000\r,12\r",
    "\xEF\xBB\xBFID\tCOUNT\n17\t2,758,765\n4\t900,000\n\\N\t12\n",
    "id;rows\n17;2.758.765\n4;900.000\nNULL;12\n",
    "id|cnt\n17|2 758 765\n4|900\u00a0000\nnull|12\n",
    "\"id\",\"count\"\n\"17\",\"2,758,765\"\n\"4\",\"900,000\"\n\"\",\"12\"\n",
    "Hot keys, by merchant\n\nExported,2024-01-31\nRows,3\n\nid,count(1)\n17,2758765\n\n , \n4,900000\n,12\n,\n",
    "Report,\n\nid,payments\n17,2758765\n4,900000\n,12\nTotal,3658777\n",
    "Counts, daily\nid\tcount(1)\n17\t2758765\n4\t900000\n\t12\n",
    "Row counts by merchant, daily\n\nid,count(1)\n17,2758765\nid,count(1)\n4,900000\n,12\n",
    "Key counts, daily\nRows,3\nid,count\n17,2758765\n4,900000\n,12\n",
    "[{\"key\":17,\"rows\":2758765,\"partition\":34},{\"key\":4,\"rows\":900000},{\"key\":null,\"rows\":12}]",
    "sep=^\nid^count\n17^2758765\n4^9E+05\n^12\n",
    "id,count\n17,2758765\n\xEF\xBB\xBFid,count\n4,900000\nid,count\n,12\n",
    "id, count\n17, 2758765\n4, 900000\n, 12\n",
    "count,id,\n2758765,17,\n900000,4,\n12,,\n",
    "id,count,share\n17,2758765,75%\n4,900000,25%\n,12,0%\n",
    "id,txns,share\n17,2758765,75\n4,900000,25\n,12,0\n",
    "id,num_rows,pct_of_rows\n17,2758765,75\n4,900000,25\n,12,0\n",
    "id,count,freq\n17,2758765,75\n4,900000,25\n,12,0\n",
    " id |  count\n----+--------\n 17 | 2758765\n  4 |  900000\n    |      12\n(3 rows)\n\n",
    "17\t2758765\n4\t900000\nNULL\t12\nTime taken: 3.2 seconds, Fetched 3 row(s)\n",
    ",id,count\n0,17.0,2758765\n1,4.0,900000\n2,,12\n",
    "17,2758765\n4,900000\n,12\n",
    "17\t2758765\n4\t900000\nNULL\t12\n",
    "```csv\nid,count\n4,900000\n17,2758000\n,12\n17,765\n5,0\n```\n",
    (">>> df.show()\n+----+-------+\n|  id|  count|\n+----+-------+\n|  17|2758765|\n|   4| 900000|\n|NULL|     12|\n"
     "+----+-------+\nonly showing top 3 rows\n"),
    "| id | count |\n|---|---:|\n| 17 | 2,758,765 |\n| 4 | 900,000 |\n| null | 12 |\n",
    " id |  count\n----+--------\n 17 | 2758765\n  4 |  900000\n    |      12\n",
    "{\"count\":12}\n{\"id\":17,\"count\":2758765}\n\n{\"count\":900000,\"id\":4}\n",
    "[\n {\"id\": 17, \"count\": 2758765},\n {\"id\": 4, \"count\": 9e5},\n {\"id\": null, \"count\": \"12\"}\n]",
    "payments,merchant_id\n2758765,17\n900000,4\n12,\n",
    "// exported today\n[[17, 2758765], [4, 900000], [null, 12]]",
    "{\"17\": 2758765, \"4\": 900000, \"null\": 12}",
    "{\"data\": [{\"id\": 17, \"n\": 2758765}, {\"id\": 4, \"n\": 900000}, {\"id\": null, \"n\": 12}], \"ok\": true}",
    ("{\"head\": [{\"key\": \"17\", \"rows\": 2758765}, {\"rows\": 900000, \"key\": [4]}],\n"
     "\"keys\": [{\"name\": \"id\", \"type\": \"long\"}], \"null_rows\": 12}"),
};

TEST_LOOP(every_spelling_gives_the_same_counts, G_N_ELEMENTS(spellings))
{
    assert_reads_as(spellings[_i], "bigint: 17=2758765 4=900000 NULL=12");
    g_autoptr(Counts) counts = read_text(spellings[_i], NULL);
    ck_assert_int_eq(counts->rows, 3658777);
    ck_assert_int_eq(counts->null_rows, 12);
}

TEST(utf16_gives_the_same_counts)
{
    gsize length;
    g_autofree char *text =
        g_convert("k\tcount\r\n\xF0\x9F\x94\xA5\t5\r\n", -1, "UTF-16", "UTF-8", NULL, &length, NULL);
    g_autoptr(Source) source = source_from_memory(text, length);
    g_autoptr(Counts) counts = counts_read(source, &default_limits, NULL);
    g_autofree char *description = describe(counts);
    ck_assert_str_eq(description, "string: \"\xF0\x9F\x94\xA5\"=5");
}

static const char *const keys[][2] = {
    {"k,count\n007,9\n7,8\n", "string: \"007\"=9 \"7\"=8"},
    {"k,count\n+44,9\n1e5,8\n", "string: \"+44\"=9 \"1e5\"=8"},
    {"k,count\n12345678901234567890123,9\n", "string: \"12345678901234567890123\"=9"},
    {"k,count\n,9\n\"\",8\nnull,7\n a,6\na,5\n", "string: NULL=9 \"\"=8 \"null\"=7 \" a\"=6 \"a\"=5"},
    {"{\"k\":\"17\",\"count\":9}\n{\"k\":\"\\u00e9\\n\",\"count\":8}", "string: \"17\"=9 \"é\\n\"=8"},
    {"k,count\n\"a\\\"b\",9\n\"c,\\\\d\",8\n", "string: \"a\\\"b\"=9 \"c,\\\\d\"=8"},
    {"k,count\n\"c,\\\\d\",8\n\"a\"\"b\",9\n", "string: \"a\\\"b\"=9 \"c,\\\\\\\\d\"=8"},
    {"k,count\n\"C:\\dir\\\",9\n\"two\nlines\",8\n", "string: \"C:\\\\dir\\\\\"=9 \"two\\nlines\"=8"},
    {"k,count\nrows,9\ntotal,8\ncount,7\n", "string: \"rows\"=9 \"total\"=8 \"count\"=7"},
    {"a;b,9\nc;d,8\ntotal,3\n", "string: \"a;b\"=9 \"c;d\"=8 \"total\"=3"},
    {"k,count\n1.5,9\n2,8\nNaN,7\n", "double: 1.5=9 2.0=8 NaN=7"},
    {"k;count\n1,5;9\n2,125;8\n", "double: 1.5=9 2.125=8"},
    {"k,count\n1.10,9\n1.1,8\n", "string: \"1.10\"=9 \"1.1\"=8"},
    {"k,count\n1,9\n,8\nNULL,7\n", "string: \"1\"=9 NULL=8 \"NULL\"=7"},
    {"k,count\nTRUE,9\nfalse,8\n", "boolean: true=9 false=8"},
    {"k,count\n01/02/2024,9\n31/01/2024,8\n", "date: 2024-02-01=9 2024-01-31=8"},
    {"k,count\n01/02/2024,9\n01/31/2024,8\n", "date: 2024-01-02=9 2024-01-31=8"},
    {"k,count\n2024-01-31,9\n2024-01-31 08:00:00,8\n", "timestamp: 2024-01-31T00:00:00Z=9 2024-01-31T08:00:00Z=8"},
    {"country,account_id,count\neu,4,9\neu,,8\n", "string,bigint: (\"eu\", 4)=9 (\"eu\", NULL)=8"},
    {"size,n\n4,9\n", "bigint: 4=9"},
    {"plan,frequency,count\na,4,9\n", "string,bigint: (\"a\", 4)=9"},
    {"[{\"key\": [\"eu\", 4], \"rows\": 9}]", "string,bigint: (\"eu\", 4)=9"},
    {"+----+-----+\n|   k|count|\n+----+-----+\n| a|b|    9|\n|    |    8|\n|null|    7|\n|NULL|    6|\n+----+-----+\n",
     "string: \"a|b\"=9 \"\"=8 \"null\"=7 NULL=6"},
    {"{\"keys\":[{\"name\":\"t\",\"type\":\"timestamp\"},{\"name\":\"d\",\"type\":\"decimal(30,1)\"}],"
     "\"head\":[{\"key\":[1500000,12345678901234567890123.5],\"rows\":9}]}",
     "timestamp,decimal(30,1): (1970-01-01T00:00:01.5Z, 12345678901234567890123.5)=9"},
    {"{\"keys\":[{\"name\":\"a\",\"type\":\"int\"},{\"name\":\"b\",\"type\":\"string\"}],\"head\":[{\"b\":1,\"a\":2,"
     "\"rows\":9}]}",
     "string,int: (\"1\", 2)=9"},
    {"k,count\n", "string:"},
    {"[]", "string:"},
    {"{\"keys\":[{\"name\":\"k\",\"type\":\"int\"}],\"rows\":0,\"head\":[]}", "int:"},
};

TEST_LOOP(keys_keep_their_meaning, G_N_ELEMENTS(keys))
{
    assert_reads_as(keys[_i][0], keys[_i][1]);
}

static const char *const faults[][2] = {
    {" \n", "the file is empty"},
    {"Error: failed, try again\n", "line 1: no rows follow"},
    {"{\"keys\":[{\"name\":\"k\",\"type\":\"int\"}],\"rows\":NaN,\"head\":[]}", "\"rows\" must be a whole number"},
    {"id,payment_count,payer_count\n17,900,3\n", "either \"payment_count\" or \"payer_count\""},
    {"id,n,total\n17,900,31000\n", "either \"n\" or \"total\""},
    {"id,txns,pct_of_rows\n17,900,3\n", "either \"txns\" or \"pct_of_rows\""},
    {"PAR1\x15\x04", "Parquet"},
    {"id\n17\n4\n", "the only column is \"id\""},
    {"id,count\n17,5\n4,n/a\n", "line 3: \"n/a\" in column count is not a whole number"},
    {"id,n2\neu,n/a\nus,5\n", "line 2: \"n/a\""},
    {"id,count\n17,5\n4,\n", "line 3: \"\" in column count is empty"},
    {"id,count\n17,-5\n", "line 2: \"-5\" in column count is not a possible"},
    {"id,count\n17,2.5\n", "line 2: \"2.5\""},
    {"id,count\n1,999999999999999999\n2,1\n", "line 3"},
    {"id;count\n17;900.000\n4;12\n", "line 2: \"900.000\" in column count may have a thousands separator"},
    {"id,count\n17,2,758,765\n4,900,111\n", "line 2: 4 values, but the table has 2 columns"},
    {"id,payments\n17,2,758\n4,9,001\n5,1,000\n", "line 2: 3 values"},
    {"id,count\n\"a\nb\",5\n4\n", "line 4: 1 value(s)"},
    {"id,count\n17,5\n\"4,3\n", "line 3: a quoted value is not closed"},
    {"id,id,count\n", "two columns are named \"id\""},
    {"id,count\ncaf\xE9,5\n", "line 2: \"caf\xEF\xBF\xBD\" in column id is not UTF-8"},
    {"k,count\n\"c,\\\\d\",8\n", "line 2: \\\\ between quotes"},
    {"+--------------------+-----+\n|                   k|count|\n+--------------------+-----+\n"
     "|12345678901234567...|    9|\n",
     "line 4: show() cut the value"},
    {"+--+-----+\n| k|count|\n+--+-----+\n|17|    9|\n| 4|  ", "line 5: the row does not fit"},
    {"{\"k\":1,\"count\":2}\n{\"k\":2,\"count\":", "line 2: the JSON ends too soon"},
    {"[{\"k\":1,\"count\":2},\n{\"k\":2,\"count\":3}", "ends too soon"},
    {"{\"k\":1,\"count\":2}\n{\"k\":x,\"count\":3}\n", "line 2: not a row of valid JSON"},
    {"{\"k\":{\"a\":1},\"count\":2}\n", "a key cannot be an object"},
    {"{\"keys\":[{\"name\":\"k\",\"type\":\"int\"}],\n\"head\":[{\"key\":\"x\",\"rows\":1}]}",
     "line 2: \"x\" in column k"},
    {"{\"keys\":[{\"name\":\"k\",\"type\":\"int\"}],\"rows\":5,\"head\":[{\"key\":1,\"rows\":6}]}", "\"rows\" is 5"},
    {"{\"keys\":[{\"name\":\"k\",\"type\":\"int\"}],\"head\":[{\"key\":[1,2],\"rows\":6}]}", "names 1 column(s)"},
    {"{\"keys\":[{\"name\":\"k\",\"type\":\"int\"}],\"rows\":5}", "\"head\""},
    {"{\"keys\":[{\"name\":\"k\",\"type\":\"array<int>\"}],\"head\":[]}", "not supported"},
};

TEST_LOOP(a_broken_file_is_refused_with_its_line_and_cause, G_N_ELEMENTS(faults))
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Counts) counts = read_text(faults[_i][0], &error);
    ck_assert_msg(!counts, "%s", faults[_i][0]);
    ck_assert_int_eq(error->code, ERROR_BAD_INPUT);
    assert_contains(error->message, faults[_i][1]);
}

static void assert_retypes(const char *text, Type type, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Counts) counts = read_text(text, NULL);
    g_autoptr(Counts) retyped = counts_retype(counts, (Columns){&(Column){"K", type}, 1}, &error);
    g_autofree char *description = retyped ? describe(retyped) : g_strdup(error->message);
    assert_contains(description, expected);
}

TEST(a_stated_type_reads_keys_as_they_were_written)
{
    assert_retypes("k,count\n007,9\n7,8\n", (Type){TYPE_INT}, "int: 7=17");
    assert_retypes("k,count\n\"1,234\",9\nNULL,8\n", (Type){TYPE_STRING}, "string: \"1,234\"=9 \"NULL\"=8");
    assert_retypes("k,count\n\"1,234\",9\nNULL,8\n", (Type){TYPE_INT}, "int: 1234=9 NULL=8");
    assert_retypes("k,count\n0.10000000000000000001,9\n", (Type){TYPE_DECIMAL, 22, 20}, "0.10000000000000000001=9");
    assert_retypes("day,k,count\na,1,9\nb,1,8\n", (Type){TYPE_INT}, "int: 1=17");
    assert_retypes("a,b,count\n", (Type){TYPE_INT}, "int:");
    assert_retypes("a,b,count\n1,1,9\n", (Type){TYPE_INT}, "grouped by 2 column(s) (a, b)");
    assert_retypes("k,count\n1.23457E+11,9\n", (Type){TYPE_BIGINT}, "does not fit K");
    assert_retypes("k,count\n01/02/2024,9\n", (Type){TYPE_DATE}, "\"01/02/2024\" does not fit K");
}

static const char *const row_formats[] = {"%d,%d\r\n", "\"%d\",%d\n", "{\"k\":%d,\"count\":%d}\n"};

TEST_LOOP(a_long_list_keeps_its_hottest_keys_in_any_order, 3 * G_N_ELEMENTS(row_formats))
{
    enum { KEYS = 100003 };
    const int64_t steps[] = {1, KEYS - 1, 7919};
    g_autoptr(GString) text = g_string_new(NULL);
    for (int64_t i = 0; i < KEYS; i++) {
        int key = (int)(i * steps[_i % 3] % KEYS);
        g_string_append_printf(text, row_formats[_i / 3], key, key + 1);
    }
    g_autoptr(Counts) counts = read_text(text->str, NULL);
    ck_assert_uint_eq(counts->head_count, COUNTS_HEAD_KEYS);
    ck_assert_int_eq(counts->head[0].key->integer, KEYS - 1);
    ck_assert_int_eq(counts->head[COUNTS_HEAD_KEYS - 1].rows, KEYS - COUNTS_HEAD_KEYS + 1);
    ck_assert_int_eq(counts->rows, (int64_t)KEYS * (KEYS + 1) / 2);
    ck_assert_int_eq(counts->tail_keys, KEYS - COUNTS_HEAD_KEYS);
    ck_assert_int_eq(counts->tail_max_rows, KEYS - COUNTS_HEAD_KEYS);
}

TEST(ungrouped_rows_that_cannot_be_added_up_are_refused)
{
    g_autoptr(GString) text = g_string_new("k,count\n0,1\n0,1\n");
    for (int i = 1; i < 50000; i++)
        g_string_append_printf(text, "%d,1\n", i);
    g_string_append(text, "0,1\n");
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(read_text(text->str, &error));
    assert_contains(error->message, "line 50003: the key of line 2 comes again");
}

TEST(the_full_form_reads_back_as_it_was_written)
{
    g_autoptr(Counts) counts = read_text("{\"keys\":[{\"name\":\"k\",\"type\":\"int\"}],\"rows\":100,\"null_rows\":30,"
                                         "\"distinct_keys\":9,\"columns\":[{\"name\":\"m\",\"type\":\"map<int,int>\"}],"
                                         "\"head\":[{\"key\":1,\"rows\":40},{\"key\":2,\"rows\":7}]}",
                                         NULL);
    ck_assert(counts->types_stated && counts->rows_stated && !counts_complete(counts));
    ck_assert_int_eq(counts->tail_rows, 23);
    ck_assert_int_eq(counts->tail_keys, 6);
    ck_assert_int_eq(counts->tail_max_rows, 7);
    g_autoptr(json_t) json = counts_to_json(counts, SIZE_MAX);
    g_autofree char *text = json_dumps(json, JSON_SORT_KEYS | JSON_INDENT(1));
    g_autoptr(Counts) again = read_text(text, NULL);
    g_autoptr(json_t) json_again = counts_to_json(again, SIZE_MAX);
    ck_assert(json_equal(json, json_again));
}
