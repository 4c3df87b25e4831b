#include "tests/support/plan_text.h"
#include "tests/support/test.h"

#define ORDERS \
    "FileScan parquet shop.orders[id#1L,Shop Name#2,price#3,s#4,net (usd)#10,email#11,n#12] Batched: true, " \
    "PartitionFilters: [], ReadSchema: " \
    "struct<s:struct<price:int>,id:bigint,Shop Name:string,price:decimal(10,2),email:string,n:int>"
#define SHOPS \
    "FileScan parquet shop.shops[id#21L,name#22,cost#23,day#24,n#25] Batched: true, PartitionFilters: [], " \
    "ReadSchema: struct<id:bigint,name:string,cost:double,day:date,n:int>"

/* The top one of a chain of operators over a scan of `orders`. */
static const PlanNode *read_chain(Arena *arena, const char *const *lowest_first)
{
    g_autoptr(GString) text = g_string_new(NULL);
    int count = g_strv_length((char **)lowest_first);
    for (int i = 0; i < count; i++)
        g_string_append_printf(text, "%*s%s\n", i, "", lowest_first[count - 1 - i]);
    g_string_append_printf(text, "%*s%s", count, "", ORDERS);
    return query_from_text(text->str, arena)->nodes;
}

#define READ(...) read_chain(arena, (const char *const[]){__VA_ARGS__, NULL})

static const PlanNode *read_join(Arena *arena, const char *arguments)
{
    return query_from_text(arena_printf(arena, "SortMergeJoin %s\n %s\n %s", arguments, ORDERS, SHOPS), arena)->nodes;
}

static PlanKey read_key(Arena *arena, const char *expression)
{
    const PlanNode *exchange =
        READ(arena_printf(arena, "Exchange hashpartitioning(%s, 8), REPARTITION_BY_COL", expression));
    ck_assert_msg(exchange->keys[0].count == 1, "%s gave %u keys", expression, exchange->keys[0].count);
    return exchange->keys[0].items[0];
}

static void assert_key(PlanKey key, const char *name, const char *type, const char *table, uint32_t flags)
{
    ck_assert_str_eq(key.name, name);
    ck_assert_pstr_eq(key.type, type);
    ck_assert_pstr_eq(key.table, table);
    ck_assert_uint_eq(key.flags, flags);
}

TEST(an_expression_is_kept_with_its_literals_masked)
{
    static const char *const cases[][2] = {
        {"lower(trim(email#11, None))", "lower(trim(email))"},
        {"coalesce(n#12, -1)", "coalesce(n, ?)"},
        {"coalesce(email#11, None)", "coalesce(email, ?)"},
        {"coalesce(email#11, )", "coalesce(email, ?)"},
        {"((id#1L % 7) + n#12)", "(id % ?) + n"},
        {"(pw = Shop Name#2)", "? = `Shop Name`"},
        {"upper(EMAIL#11)", "upper(email)"},
        {"CASE WHEN ((id#1L % 2) = 0) THEN :( ELSE pw END", "CASE WHEN (id % ?) = ? THEN ? ELSE ? END"},
        {"concat(email#11, :()", "concat(email, ?)"},
        {"concat(:), email#11)", "concat(?, email)"},
        {"concat(email#11, pw (none) pw)", "concat(email, ?)"},
        {"concat(pw(, email#11, ))", "concat(?(?, email, ?))"},
        {"concat(pw#1, email#11)", "concat(?, email)"},
        {"concat(pw#77, email#11)", "concat(?, email)"},
        {"concat(pw(pw), email#11)", "concat(?, email)"},
        {"if (isnull(email#11)) pw else email#11", "if(isnull(email), ?, email)"},
        {"(email#11 IN (pw,pw) AND NOT n#12 INSET 1, 2, 3)", "(email IN (?)) AND (NOT (n IN (?)))"},
        {"email#11 LIKE %pw%", "email LIKE ?"},
        {"split(email#11, @, -1)[1]", "split(email, ?, ?)[?]"},
        {"s#4.price", "s.price"},
        {"date_trunc(DAY, cast(email#11 as timestamp), Some(UTC))", "date_trunc(?, cast(email as timestamp))"},
        {"(n#12 - Subquery scalar-subquery#40, [id=#41])", "n - ?"},
        {"pmod(xxhash64(id#1L, 42), 8)", "pmod(xxhash64(id), ?)"},
        {"clean_brand(email#11)", "clean_brand(email)"},
    };
    g_autoptr(Arena) arena = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        PlanKey key = read_key(arena, cases[i][0]);
        ck_assert_pstr_eq(key.expression, cases[i][1]);
        ck_assert_msg((key.flags & (KEY_EXPRESSION | KEY_RANDOM | KEY_UNKNOWN)) == KEY_EXPRESSION, "%s", cases[i][0]);
        ck_assert_int_eq(strchr(cases[i][1], '?') != NULL, (key.flags & KEY_MASKED) != 0);
    }
}

TEST(what_is_not_understood_is_unknown_and_spoils_no_other_key)
{
    g_autoptr(Arena) arena = arena_new();
    const PlanNode *exchange = READ("Exchange hashpartitioning(pw of email#11 at pw, id#1L, 8)");
    ck_assert_uint_eq(exchange->keys[0].count, 2);
    assert_key(exchange->keys[0].items[0], "expression", NULL, NULL, KEY_EXPRESSION | KEY_UNKNOWN);
    ck_assert_ptr_null(exchange->keys[0].items[0].expression);
    assert_key(exchange->keys[0].items[1], "id", "bigint", "shop.orders", 0);
}

TEST(lineage_sees_through_names_and_literals_but_not_through_functions)
{
    g_autoptr(Arena) arena = arena_new();
    uint64_t plain = read_key(arena, "coalesce(lower(email#11), a)").lineage;
    const PlanNode *renamed = READ("Project [email#11 AS mail#30]", "Project [coalesce(lower(mail#30), b) AS k#31]",
                                   "Exchange hashpartitioning(k#31, 8)");
    ck_assert_uint_eq(renamed->keys[0].items[0].lineage, plain);
    ck_assert_str_eq(renamed->keys[0].items[0].expression, "coalesce(lower(mail), ?)");
    ck_assert_uint_ne(read_key(arena, "coalesce(upper(email#11), a)").lineage, plain);
    ck_assert_uint_ne(read_key(arena, "coalesce(lower(Shop Name#2), a)").lineage, plain);
}

TEST(join_keys_have_their_names_hashed_types_and_tables)
{
    g_autoptr(Arena) arena = arena_new();
    const PlanNode *join =
        read_join(arena, "[id#1L, coalesce(Shop Name#2, ), isnull(Shop Name#2), "
                         "knownfloatingpointnormalized(normalizenanandzero(cast(price#3 as double)))], "
                         "[id#21L, coalesce(name#22, ), isnull(name#22), "
                         "knownfloatingpointnormalized(normalizenanandzero(cost#23))], LeftAnti, (n#12 > 3)");
    ck_assert_int_eq(join->join_type, JOIN_LEFT_ANTI);
    ck_assert_uint_eq(join->flags, NODE_CONDITION);
    ck_assert_uint_eq(join->keys[0].count, 3);
    assert_key(join->keys[0].items[0], "id", "bigint", "shop.orders", 0);
    assert_key(join->keys[0].items[1], "Shop Name", "string", "shop.orders", KEY_NULL_SAFE);
    assert_key(join->keys[0].items[2], "price", "double", "shop.orders", KEY_CAST);
    assert_key(join->keys[1].items[2], "cost", "double", "shop.shops", 0);
}

TEST(a_cast_is_sparks_own_only_if_the_two_types_call_for_it)
{
    static const struct {
        const char *keys;
        bool is_users;
    } cases[] = {
        {"[cast(n#12 as bigint)], [id#21L]", false},
        {"[cast(email#11 as date)], [day#24]", false},
        {"[cast(email#11 as bigint)], [cast(n#25 as bigint)]", false},
        {"[cast(price#3 as decimal(22,2))], [cast(id#21L as decimal(22,2))]", false},
        {"[cast(email#11 as date)], [cast(name#22 as date)]", true},
        {"[cast(email#11 as bigint)], [cast(name#22 as bigint)]", true},
        {"[cast(id#1L as int)], [n#25]", true},
        {"[cast(price#3 as bigint)], [id#21L]", true},
        {"[cast(id#1L as string)], [name#22]", true},
        {"[cast(net (usd)#10 as bigint)], [id#21L]", true},
    };
    g_autoptr(Arena) arena = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        PlanKey key = read_join(arena, arena_printf(arena, "%s, Inner", cases[i].keys))->keys[0].items[0];
        ck_assert_msg((bool)(key.flags & KEY_EXPRESSION) == cases[i].is_users, "%s", cases[i].keys);
        ck_assert_msg((key.column == NULL) == cases[i].is_users, "%s", cases[i].keys);
    }
}

TEST(a_salt_is_traced_to_what_it_is_made_of)
{
    g_autoptr(Arena) arena = arena_new();
    const PlanNode *exchange =
        READ("Project [id#1L, price#3, xxhash64(id#1L, 42) AS h#5L]",
             "Project [id#1L, if ((price#3 > 1)) :( else ok AS mood#9, pmod(h#5L, 8) AS own#6, pmod(hash(id#1L, "
             "price#3, 42), 8) AS good#7, FLOOR((rand(1) * 8.0)) AS "
             "luck#8L]",
             "Exchange hashpartitioning(id#1L, own#6, good#7, luck#8L, 200), REPARTITION_BY_NUM, [plan_id=4]");
    ck_assert_int_eq(exchange->partitions, 200);
    ck_assert_int_eq(exchange->origin, ORIGIN_REPARTITION);
    ck_assert_uint_eq(exchange->keys[0].items[1].flags, KEY_MASKED | KEY_HASHED | KEY_REMAINDER | KEY_FROM_OTHER_KEYS);
    ck_assert_uint_eq(exchange->keys[0].items[2].flags, KEY_MASKED | KEY_HASHED | KEY_REMAINDER | KEY_OVER_STORED);
    ck_assert_uint_eq(exchange->keys[0].items[3].flags, KEY_MASKED | KEY_RANDOM | KEY_OVER_STORED);
}

TEST(a_column_named_after_a_literal_loses_its_name)
{
    g_autoptr(Arena) arena = arena_new();
    const PlanNode *exchange =
        READ("Project [pw AS pw#5, (id#1L = pw) AS (id = pw)#6, cast(concat(pw, email#11) as int) AS CAST(concat(pw, "
             "email) AS INT)#7]",
             "Exchange hashpartitioning(pw#5, (id = pw)#6, CAST(concat(pw, email) AS INT)#7, 8)");
    static const char *const names[] = {"expression", "id", "email"};
    static const char *const expressions[] = {"?", "id = ?", "cast(concat(?, email) as int)"};
    ck_assert_uint_eq(exchange->keys[0].count, 3);
    for (uint32_t i = 0; i < 3; i++) {
        ck_assert_str_eq(exchange->keys[0].items[i].name, names[i]);
        ck_assert_pstr_eq(exchange->keys[0].items[i].expression, expressions[i]);
        ck_assert(exchange->keys[0].items[i].flags & KEY_EXPRESSION);
    }
}

TEST(a_stored_column_keeps_a_name_that_looks_like_an_expression)
{
    g_autoptr(Arena) arena = arena_new();
    assert_key(read_key(arena, "net (usd)#10"), "net (usd)", NULL, "shop.orders", 0);
}

TEST(a_list_that_spark_cut_is_marked)
{
    g_autoptr(Arena) arena = arena_new();
    const PlanNode *exchange = READ("Exchange hashpartitioning(id#1L, ... 3 more fields), ENSURE_REQUIREMENTS");
    ck_assert(exchange->flags & NODE_KEYS_CUT);
    ck_assert_int_eq(exchange->partitions, 0);
}

#define WIDE \
    "FileScan parquet wide[a#1,b#2,... 2 more fields] Batched: true, ReadSchema: struct<a:int,b:int,c:int,k:date>"

TEST(a_column_cut_from_a_scan_is_its_tables_unless_a_cut_projection_may_have_made_it)
{
    g_autoptr(Arena) arena = arena_new();
    const PlanNode *plain = query_from_text("Exchange hashpartitioning(k#9, 8)\n " WIDE, arena)->nodes;
    assert_key(plain->keys[0].items[0], "k", "date", "wide", 0);
    const PlanNode *cut =
        query_from_text("Exchange hashpartitioning(k#9, c#3, 8)\n Project [a#1, ... 3 more fields]\n  " WIDE, arena)
            ->nodes;
    assert_key(cut->keys[0].items[0], "k", NULL, NULL, KEY_UNKNOWN);
    assert_key(cut->keys[0].items[1], "c", "int", "wide", 0);
}

TEST(a_reused_exchange_gives_new_ids_to_the_same_columns)
{
    g_autoptr(Arena) arena = arena_new();
    const PlanNode *top = READ("Project [email#11, n#12]", "Exchange hashpartitioning(n#12, 8)",
                               "ReusedExchange [mail#50, m#51], Exchange hashpartitioning(n#12, 8)",
                               "Exchange hashpartitioning(mail#50, 8)");
    assert_key(top->keys[0].items[0], "mail", "string", "shop.orders", 0);
    ck_assert_str_eq(top->keys[0].items[0].column, "email");
}

TEST(an_input_is_stored_only_if_nothing_but_its_null_keys_were_dropped)
{
    static const struct {
        const char *below;
        InputKind kind;
    } cases[] = {
        {"Project [id#1L, (n#12 + 1) AS m#30]", INPUT_STORED},
        {"Filter isnotnull(id#1L)", INPUT_STORED},
        {"Filter (isnotnull(id#1L) AND might_contain(Subquery subquery#40, [id=#41], xxhash64(id#1L, 42)))",
         INPUT_STORED},
        {"Filter (isnotnull(id#1L) AND isnotnull(n#12))", INPUT_FILTERED},
        {"Filter (isnotnull(id#1L) AND (id#1L > 5))", INPUT_FILTERED},
        {"Filter pw of id#1L at pw", INPUT_FILTERED},
        {"Sample 0.0, 0.1, false, 7", INPUT_FILTERED},
        {"Generate explode(s#4), [id#1L], false, [item#30]", INPUT_DERIVED},
        {"HashAggregate(keys=[id#1L], functions=[count(1)])", INPUT_DERIVED},
        {"MapPartitions f", INPUT_UNKNOWN},
    };
    g_autoptr(Arena) arena = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const PlanNode *exchange = READ(cases[i].below, "Exchange hashpartitioning(id#1L, 8), REPARTITION_BY_COL");
        ck_assert_msg(exchange->inputs[0].kind == cases[i].kind, "%s", cases[i].below);
        ck_assert_str_eq(exchange->inputs[0].table, "shop.orders");
    }
    const PlanNode *over_join =
        query_from_text("Exchange hashpartitioning(id#1L, 8)\n SortMergeJoin [id#1L], [id#21L], Inner\n  " ORDERS
                        "\n  " SHOPS,
                        arena)
            ->nodes;
    ck_assert_int_eq(over_join->inputs[0].kind, INPUT_JOINED);
    ck_assert_ptr_null(over_join->inputs[0].table);
}

TEST(a_scan_of_some_partitions_is_filtered)
{
    static const char *const scans[] = {
        "FileScan parquet t[k#1,dt#2] Batched: true, PartitionFilters: [isnotnull(dt#2), (dt#2 = 2027-01-02)], "
        "PushedFilters: []",
        "FileScan parquet [k#1] Batched: true, Location: InMemoryFileIndex(1 "
        "paths)[s3://b/t/dt=2027-01-02/country=US], "
        "PartitionFilters: []",
        "BatchScan lake.t[k#1, dt#2] lake.t (branch=null) [filters=dt IS NOT NULL, dt = 20820, groupedBy=] "
        "RuntimeFilters: []",
        "Scan hive db.t [k#1], HiveTableRelation [`db`.`t`, Data Cols: [k#1], Partition Cols: [dt#2]], "
        "[isnotnull(dt#2), (dt#2 = 7)]",
    };
    g_autoptr(Arena) arena = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(scans); i++) {
        const Query *query =
            query_from_text(arena_printf(arena, "Exchange hashpartitioning(k#1, 8)\n %s", scans[i]), arena);
        ck_assert_msg(query->nodes->inputs[0].kind == INPUT_FILTERED, "%s", scans[i]);
        ck_assert_str_eq(query->nodes->keys[0].items[0].column, "k");
    }
}

TEST(a_window_keeps_its_functions_frames_and_order)
{
    g_autoptr(Arena) arena = arena_new();
    const PlanNode *window =
        READ("Window [lag(email#11, -1, pw]) windowspecdefinition(n#12, id#1L DESC NULLS LAST, "
             "specifiedwindowframe(RowFrame, -1, -1)) AS before#30, "
             "sum(price#3) windowspecdefinition(n#12, id#1L DESC NULLS LAST, specifiedwindowframe(RangeFrame, "
             "unboundedpreceding$(), currentrow$())) AS total#31], "
             "[n#12], [id#1L DESC NULLS LAST]");
    assert_key(window->keys[0].items[0], "n", "int", "shop.orders", 0);
    assert_key(window->keys[1].items[0], "id", "bigint", "shop.orders", KEY_DESCENDING | KEY_NULLS_LAST);
    ck_assert_uint_eq(window->call_count, 2);
    ck_assert_str_eq(window->calls[0].expression, "lag(email, ?, ?)");
    ck_assert_uint_eq(window->calls[0].frame, NODE_OTHER_FRAME);
    ck_assert_str_eq(window->calls[1].column, "price");
    ck_assert_str_eq(window->calls[1].alias, "total");
    ck_assert_uint_eq(window->calls[1].frame, NODE_RUNNING_FRAME);
}

TEST(a_window_without_partition_keys_has_only_an_order)
{
    g_autoptr(Arena) arena = arena_new();
    const PlanNode *window =
        READ("Window [row_number() windowspecdefinition(id#1L DESC NULLS LAST, specifiedwindowframe(RowFrame, "
             "unboundedpreceding$(), currentrow$())) AS r#9], [id#1L DESC NULLS LAST]");
    ck_assert_uint_eq(window->keys[0].count, 0);
    ck_assert_uint_eq(window->keys[1].count, 1);
    ck_assert_str_eq(window->calls[0].name, "row_number");
    ck_assert_str_eq(window->calls[0].expression, "row_number()");
}

TEST(an_aggregate_keeps_its_functions)
{
    g_autoptr(Arena) arena = arena_new();
    const PlanNode *aggregate = READ(
        "Project [(id#1L % 7) AS _groupingexpression#8L, email#11, n#12]",
        "HashAggregate(keys=[_groupingexpression#8L], functions=[partial_count(1), partial_count(distinct email#11), "
        "partial_sum((n#12 * 2)) FILTER (WHERE (email#11 = pw)), partial_collect_list(n#12, 0, 0)])");
    static const char *const expected[][2] = {{"count", "count(?)"},
                                              {"distinct", "count(distinct email)"},
                                              {"sum", "sum(n * ?) FILTER (WHERE ?)"},
                                              {"collect_list", "collect_list(n)"}};
    ck_assert(aggregate->flags & NODE_PARTIAL);
    ck_assert_str_eq(aggregate->keys[0].items[0].expression, "id % ?");
    ck_assert_uint_eq(aggregate->call_count, G_N_ELEMENTS(expected));
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        ck_assert_str_eq(aggregate->calls[i].name, expected[i][0]);
        ck_assert_pstr_eq(aggregate->calls[i].expression, expected[i][1]);
    }
}

TEST(text_that_nests_without_end_is_unknown)
{
    g_autoptr(Arena) arena = arena_new();
    g_autofree char *opening = g_strnfill(200000, '(');
    PlanKey key = read_key(arena, arena_printf(arena, "%sid#1L", opening));
    ck_assert(key.flags & KEY_UNKNOWN);
}
