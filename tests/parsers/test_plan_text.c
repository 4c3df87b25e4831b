#include "parsers/query/operator.h"
#include "tests/support/test.h"

TEST(a_table_is_named_the_same_every_day_and_without_secrets)
{
    static const char *const cases[][3] = {
        {"spark_catalog.default.orders", "", "orders"},
        {"lake.sales.orders_20270102", "", "lake.sales.orders"},
        {"", "InMemoryFileIndex(2 paths)[s3a://b/orders/dt=2027-01-02/h=1, s3a://b/other]", "orders"},
        {"", "InMemoryFileIndex[hdfs://n:8020/w/orders/2027/01/02]", "orders"},
        {"", "TahoeBatchFileIndex(1 paths)[dbfs:/orders_2027-01-02T10_v/v3/]", "orders_v"},
        {"", "InMemoryFileIndex[file:/d/2027-01-02_orders.csv.gz]", "orders"},
        {"", "InMemoryFileIndex[file:/d/orders/9f1c2e6a-77b0-4c1d-8e55-0a1b2c3d4e5f/part-0001.parquet]", "orders"},
        {"", "InMemoryFileIndex[abfss://me:pw@host/t2?sig=pw/x]", "t2"},
        {"", "InMemoryFileIndex[s3://me:pw@bucket]", NULL},
        {"", "InMemoryFileIndex[file:/data/платежи 2/2027-01-02T10%3A00]", "платежи 2"},
        {"", "InMemoryFileIndex[file:/data/a;b]", "table_620d"},
        {"(select 'pw') t", "", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = plan_table_name(slice_of(cases[i][0]), slice_of(cases[i][1]));
        ck_assert_pstr_eq(name, cases[i][2]);
    }
}

/* Reads a chain of operators, lowest first, over a scan of `orders`; returns the last. */
static PlanNode read_chain(Arena *arena, const char *const *descriptions)
{
    g_autoptr(Lineage) lineage = lineage_new(arena);
    PlanNode node = {0};
    NodeText scan = {slice_of("Scan parquet shop.orders"),
                     slice_of("FileScan parquet shop.orders[id#1L,Shop Name#2,price#3,s#4,net (usd)#10]"),
                     .schema = slice_of("struct<s:struct<price:int>,id:bigint,Shop Name:string,price:decimal(10,2)>")};
    operator_read(&node, &scan, lineage, arena, arena);
    for (; *descriptions; descriptions++) {
        node = (PlanNode){0};
        NodeText text = {{*descriptions, strcspn(*descriptions, " ")}, slice_of(*descriptions)};
        operator_read(&node, &text, lineage, arena, arena);
    }
    return node;
}

#define READ(...) read_chain(arena, (const char *const[]){__VA_ARGS__, NULL})

static void assert_key(PlanKey key, const char *name, const char *type, const char *table, uint32_t flags)
{
    ck_assert_str_eq(key.name, name);
    ck_assert_pstr_eq(key.type, type);
    ck_assert_pstr_eq(key.table, table);
    ck_assert_uint_eq(key.flags, flags);
}

TEST(join_keys_have_their_names_hashed_types_and_tables)
{
    g_autoptr(Arena) arena = arena_new();
    PlanNode join =
        READ("Project [id#1L AS order_id#5L, price#3]",
             "SortMergeJoin(skew=true) [order_id#5L, coalesce(Shop Name#2, ), isnull(Shop Name#2), price#3, "
             "knownfloatingpointnormalized(normalizenanandzero(cast(price#3 as double))), lower(Shop Name#2)], "
             "[a#9], LeftAnti, (x#7 > 3)");
    ck_assert_int_eq(join.join_type, JOIN_LEFT_ANTI);
    ck_assert_uint_eq(join.flags, NODE_SKEW_SPLIT | NODE_CONDITION);
    ck_assert_uint_eq(join.keys[0].count, 5);
    assert_key(join.keys[0].items[0], "order_id", "bigint", "shop.orders", 0);
    assert_key(join.keys[0].items[1], "Shop Name", "string", "shop.orders", KEY_NULL_SAFE);
    assert_key(join.keys[0].items[2], "price", "decimal(10,2)", "shop.orders", 0);
    assert_key(join.keys[0].items[3], "price", "double", "shop.orders", 0);
    ck_assert(join.keys[0].items[4].flags & KEY_EXPRESSION);
    assert_key(join.keys[1].items[0], "a", NULL, NULL, 0);
}

TEST(a_salt_is_traced_to_what_it_is_made_of)
{
    g_autoptr(Arena) arena = arena_new();
    PlanNode exchange =
        READ("Project [xxhash64(id#1L, 42) AS h#5L]",
             "Project [pmod(h#5L, 8) AS own#6, pmod(hash(id#1L, price#3, 42), 8) AS good#7, FLOOR((rand(1) * 8.0)) AS "
             "luck#8L]",
             "Exchange hashpartitioning(id#1L, own#6, good#7, luck#8L, 200), REPARTITION_BY_NUM, [plan_id=4]");
    ck_assert_int_eq(exchange.partitions, 200);
    ck_assert_int_eq(exchange.origin, ORIGIN_REPARTITION);
    ck_assert_uint_eq(exchange.keys[0].items[1].flags, KEY_HASHED | KEY_REMAINDER | KEY_FROM_OTHER_KEYS);
    ck_assert_uint_eq(exchange.keys[0].items[2].flags, KEY_HASHED | KEY_REMAINDER);
    ck_assert_uint_eq(exchange.keys[0].items[3].flags, KEY_RANDOM);
}

TEST(a_column_named_after_a_literal_loses_its_name)
{
    g_autoptr(Arena) arena = arena_new();
    PlanNode exchange = READ("Project [pw AS pw#5, (id#1L = pw) AS (id = pw)#6]",
                             "Exchange hashpartitioning(pw#5, (id = pw)#6, concat(pw#77, id#1L), 8)");
    ck_assert_uint_eq(exchange.keys[0].count, 3);
    for (uint32_t i = 0; i < 3; i++) {
        ck_assert_str_eq(exchange.keys[0].items[i].name, i == 1 ? "id" : "expression");
        ck_assert(exchange.keys[0].items[i].flags & KEY_EXPRESSION);
    }
}

TEST(a_list_that_spark_cut_is_marked)
{
    g_autoptr(Arena) arena = arena_new();
    PlanNode exchange = READ("Exchange hashpartitioning(id#1L, ... 3 more fields), ENSURE_REQUIREMENTS");
    ck_assert(exchange.flags & NODE_KEYS_CUT);
    ck_assert_int_eq(exchange.partitions, 0);
}

TEST(a_window_without_partition_keys_has_only_an_order)
{
    g_autoptr(Arena) arena = arena_new();
    PlanNode window =
        READ("Window [row_number() windowspecdefinition(id#1L DESC NULLS LAST, specifiedwindowframe(RowFrame, "
             "unboundedpreceding$(), currentrow$())) AS n#9], [id#1L DESC NULLS LAST]");
    ck_assert_uint_eq(window.keys[0].count, 0);
    assert_key(window.keys[1].items[0], "id", "bigint", "shop.orders", KEY_DESCENDING | KEY_NULLS_LAST);
    ck_assert_str_eq(window.calls[0].name, "row_number");
    ck_assert_str_eq(window.calls[0].alias, "n");
}

TEST(a_cast_that_spark_would_not_add_is_part_of_the_key)
{
    g_autoptr(Arena) arena = arena_new();
    PlanNode exchange =
        READ("Project [(id#1L % 7) AS _groupingexpression#8L]",
             "Exchange hashpartitioning(cast(id#1L as decimal(22,2)), cast(Shop Name#2 as date), cast(id#1L as int), "
             "cast(price#3 as bigint), cast(id#1L as string), cast(seen#9 as date), _groupingexpression#8L, 8)");
    ck_assert_uint_eq(exchange.keys[0].count, 7);
    for (uint32_t i = 0; i < 7; i++)
        ck_assert_msg((bool)(exchange.keys[0].items[i].flags & KEY_EXPRESSION) == (i >= 2), "key %u", i);
    ck_assert_str_eq(exchange.keys[0].items[6].name, "id");
}

TEST(a_stored_column_keeps_a_name_that_looks_like_an_expression)
{
    g_autoptr(Arena) arena = arena_new();
    PlanNode exchange = READ("Exchange hashpartitioning(net (usd)#10, 8)");
    assert_key(exchange.keys[0].items[0], "net (usd)", NULL, "shop.orders", 0);
}
