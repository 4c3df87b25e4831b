#include "parsers/query/description.h"
#include "parsers/query/origin.h"
#include "parsers/query/run_marks.h"
#include "parsers/query/table_name.h"
#include "tests/support/test.h"

TEST(a_table_is_named_the_same_every_day_and_without_secrets)
{
    static const char *const paths[][2] = {
        {"s3a://b/orders/dt=2027-01-02/h=1", "orders"},
        {"hdfs://n:8020/w/orders/2027/01/02", "orders"},
        {"dbfs:/orders_2027-01-02T10_v/v3/", "orders_v"},
        {"file:/d/2027-01-02_orders.csv.gz", "orders"},
        {"file:/d/orders/9f1c2e6a-77b0-4c1d-8e55-0a1b2c3d4e5f/part-0001.parquet", "orders"},
        {"file:/d/orders/run_17", "orders"},
        {"file:/d/orders/current", "orders/current"},
        {"abfss://me:pw@host/t2?sig=pw/x", "t2"},
        {"s3://me:pw@bucket", NULL},
        {"s3://bucket/lake/gold/ord...", NULL},
        {"file:/data/платежи 2/2027-01-02T10%3A00", "платежи 2"},
        {"file:/data/a;b", "table_620d"},
    };
    static const char *const tables[][2] = {{"spark_catalog.default.orders", "orders"},
                                            {"`lake`.`sales`.`orders_20270102`", "lake.sales.orders"},
                                            {"(select 'pw') t", NULL}};
    g_autoptr(Arena) arena = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        ck_assert_pstr_eq(table_name_of_path(slice_of(paths[i][0]), arena).name, paths[i][1]);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        ck_assert_pstr_eq(table_name_of_catalog(slice_of(tables[i][0]), arena).name, tables[i][1]);
}

typedef struct {
    const char *one, *other;
    bool is_same;
} Pair;

TEST(folders_are_one_table_unless_a_lasting_part_differs)
{
    static const Pair pairs[] = {
        {"s3a://b/orders/2027/01/02", "s3://b/orders/2027/01/03", true},
        {"s3a://b/2027-01-02/orders", "s3a://b/2027-01-03/orders", true},
        {"s3a://b/runs/scheduled__2027-01-02T00:00:00+00:00/orders",
         "s3a://b/runs/manual__2027-01-03T10:11:12.5+00:00/orders", true},
        {"s3a://b/run-7f3a9c21/orders", "s3a://b/run-00b1e4d7/orders", true},
        {"file:/tmp/tmpk_zjx/orders", "file:/tmp/build-abc/orders", true},
        {"file:/builds/xQkT/0/shop/data/orders", "file:/builds/aZpw/1/shop/data/orders", true},
        {"file:/lake/orders/current", "file:/lake/clicks/current", false},
        {"file:/lake/eu/sales", "file:/lake/us/sales", false},
        {"s3://eu-lake/gold/sales", "s3://us-lake/gold/sales", false},
        {"s3://b/out/q7", "s3://b/out/q8", false},
    };
    g_autoptr(Arena) arena = arena_new();
    for (const Pair *pair = pairs; pair < pairs + G_N_ELEMENTS(pairs); pair++)
        ck_assert_msg((table_name_of_path(slice_of(pair->one), arena).source ==
                       table_name_of_path(slice_of(pair->other), arena).source) == pair->is_same,
                      "%s", pair->one);
}

TEST(names_are_equal_without_their_dates_times_and_run_ids)
{
    static const Pair pairs[] = {
        {"load q7 for 2027-01-02", "load q7 for 2027-02-13", true},
        {"load 2027-01-02T03:00:00.123+01:00 q7", "load 2027-06-30 23:59:01Z q7", true},
        {"load_20270102_030000", "load_20270103_041500", true},
        {"load 02/01/2027 3:05 PM", "load 13/01/2027 11:45 AM", true},
        {"load Sat, Jan 2, 2027", "load Monday, February 15th, 2027", true},
        {"load Sat Jan  2 15:03:50 UTC 2027", "load Sun Feb 14 01:00:00 UTC 2027", true},
        {"load 02-Jan-2027", "load 31-Dec-2026", true},
        {"load (run 17)", "load (run 118)", true},
        {"load run_id=abcxyz", "load run_id=qrs", true},
        {"load 9f1c2e6a-77b0-4c1d-8e55-0a1b2c3d4e5f", "load aaaabbbb-cccc-4ddd-eeee-ffffaaaabbbb", true},
        {"load 7f3a9c2 1798881354", "load 0be41d7 1798967754", true},
        {"pagerank iteration 3 of 10", "pagerank iteration 4 of 10", true},
        {"load #17", "load #18", true},
        {"q7", "q8", false},
        {"q7 2027-01-02", "q8 2027-01-02", false},
        {"2027-01-02 q14a", "2027-01-02 q14b", false},
        {"query 7", "query 8", false},
        {"step 1 of 2027-01-02", "step 2 of 2027-01-02", false},
        {"model.shop.revenue_7d", "model.shop.revenue_30d", false},
        {"top10customers", "top20customers", false},
    };
    for (const Pair *pair = pairs; pair < pairs + G_N_ELEMENTS(pairs); pair++)
        ck_assert_msg((hash_without_run_marks(slice_of(pair->one), 0) ==
                       hash_without_run_marks(slice_of(pair->other), 0)) == pair->is_same,
                      "%s", pair->one);
}

TEST(a_description_loses_its_literals)
{
    static const struct {
        const char *text, *kept;
        bool is_code;
    } cases[] = {
        {"model.shop.fct_orders", "model.shop.fct_orders"},
        {"today's load of q7, 2027-01-02", "today's load of q7, 2027-01-02"},
        {"load for 'pw' with password=pw and api_key: pw", "load for ? with password=? and api_key: ?"},
        {"read jdbc:mysql://me:pw@host/db", "read jdbc:?"},
        {"SELECT a1 FROM t WHERE pin = 1234 AND s = 'p\\'w' -- pw", "SELECT a1 FROM t WHERE pin = ? AND s = ?", true},
        {"step 3: select * from t where s = \"pw\" and x > 1.5e3", "step ?: select * from t where s = ? and x > ?",
         true},
        {"select /* pw /* pw */ pw */ r'pw\\', 'it''s pw' from `a b`", "select r?, ? from `a b`", true},
        {"insert into t\n  select 'pw", "insert into t select ?", true},
        {"df = spark.sql(\"\"\"select \"pw\" \"\"\") # pw", "df = spark.sql(?)", true},
        {"/* {\"app\": \"dbt\", \"node_id\": \"model.shop.a\"} */\ncreate table a as select 'pw'", "model.shop.a"},
        {"clicks\nid = de71\nrunId = 59ea\nbatch = 0", "clicks"},
        {"\nid = de71\nrunId = 59ea\nbatch = 0", NULL},
        {"Spark Connect - session_id: \"pw\" plan { }", NULL},
    };
    g_autoptr(Arena) arena = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Description read = description_read(slice_of(cases[i].text), arena);
        ck_assert_pstr_eq(read.text, cases[i].kept);
        ck_assert_int_eq(read.is_code, cases[i].is_code);
    }
}

TEST(a_call_site_is_kept_only_if_it_is_the_users)
{
    static const char *const cases[][4] = {
        {"collect at /jobs/main.py:11", "", "main.py:11", NULL},
        {"show at <console>:26", "", "<console>:26", NULL},
        {"save at NativeMethodAccessorImpl.java:0", "", NULL, NULL},
        {"save at <unknown>:0", "", NULL, NULL},
        {"load at 10:30", "", NULL, "load at 10:30"},
        {"nightly", "org.apache.spark.sql.Dataset.count(Dataset.scala:3)\\nshop.Job$.main(Job.scala:12)\\n",
         "Job.scala:12", "nightly"},
        {"nightly", "org.apache.spark.sql.Dataset.count(Dataset.scala:3)\\njava.base/a.B.invoke(B.java:5)\\n", NULL,
         "nightly"},
    };
    g_autoptr(Arena) arena = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Where where = origin_read(slice_of(cases[i][0]), slice_of(cases[i][1]), arena).where;
        ck_assert_pstr_eq(where.call_site, cases[i][2]);
        ck_assert_pstr_eq(where.description, cases[i][3]);
    }
}

TEST(a_write_is_named_by_its_table_or_folder)
{
    static const char *const cases[][2] = {
        {"Execute InsertIntoHadoopFsRelationCommand s3a://b/out/2027-01-02, false, Parquet, "
         "[path=s3a://b/out/2027-01-02]",
         "out"},
        {"Execute InsertIntoHadoopFsRelationCommand InsertIntoHadoopFsRelationCommand hdfs://n:9000/t/test, false, ORC",
         "test"},
        {"Execute InsertIntoHiveTable `spark_catalog`.`db`.`t`, org.apache.Serde, true", "db.t"},
        {"Execute CreateHiveTableAsSelectCommand [Database: db, TableName: t, InsertIntoHiveTable]", "t"},
        {"AppendData a.B$$Lambda$1/2@3, IcebergWrite(table=lake.db.t, format=PARQUET)", "lake.db.t"},
        {"AtomicReplaceTableAsSelect org.apache.iceberg.spark.SparkCatalog@1a, db.t, Project [pw]", "db.t"},
        {"Execute SaveIntoDataSourceCommand a.DeltaDataSource@1, [path=dbfs:/lake/t, password=pw], Overwrite", "t"},
        {"OverwriteByExpression NoopWrite", NULL},
    };
    g_autoptr(Arena) arena = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        QueryOrigin origin = {0};
        origin_add_target(&origin, slice_of(cases[i][0]), arena);
        ck_assert_pstr_eq(origin.where.writes, cases[i][1]);
    }
}
