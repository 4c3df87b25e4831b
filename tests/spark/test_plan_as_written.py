"""Generated code in queries as people write them: it is their query, or says before any work that it cannot be."""
import inspect
import json
import sys
import warnings

import pyspark
import pytest
from plan_cases import Case, head, key
from plan_runner import Runner, interpret, plan, result
from program import unskew
from pyspark.sql import functions as F
from samples import load

pytestmark = [pytest.mark.every_spark, pytest.mark.filterwarnings("error:unskew")]
in_both_languages = pytest.mark.parametrize("language", ["pyspark", "scala"])
needs_spark_4 = pytest.mark.skipif(pyspark.__version__ < "4", reason="collations and variants came with Spark 4")
K = [key("k", "bigint")]


def case(name, join_type="inner", strategy="salt", keys=K, hot=(1,), hot_side="left", **fields):
    sides = {side: {"table": f"{side}_table", "tasks": 4} for side in ("left", "right")}
    spec = {"join_type": join_type, "strategy": strategy, "partitions": 4, "target_rows": 10, "keys": keys, **sides,
            **fields}
    return Case(name, spec, {}, {hot_side: head(keys, [(value, 40) for value in hot])})


CASES = {one.name: one for one in [
    case("inner"), case("left", "left", needs_on=True), case("full", "full"),
    case("nulls", "left", "handle_nulls"), case("isolated", "full", "isolate_broadcast"),
    case("distinct", "semi", "distinct_keys", hot_side="right"),
    case("day", keys=[key("ts", "date")], hot=["2024-01-01"], needs_on=True),
    case("email", keys=[key("email", "string")], hot=["a"], needs_on=True),
    case("condition", "full", condition="l.v < r.v"),
    case("two_cases", "full", keys=[key("k", "bigint"), key("K", "bigint")], hot=[[1, 2]]),
    Case("guessed", {**case("").spec, "keys": ["k"]}, {}, {"left": [{"key": k, "rows": 40} for k in ("1", "01", "x")]}),
]}


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    return Runner(tmp_path_factory.mktemp("written"), list(CASES.values()))


@pytest.fixture
def run(spark, runner, language):
    interpret(spark)

    def call(name, left, right, *arguments):
        if language == "sql":
            left.createOrReplaceTempView("left_table")
            right.createOrReplaceTempView("right_table")
        return runner.run(spark, CASES[name], language, [left, right, *arguments])
    return call


def sides(spark, *columns):
    """Key 1 is hot on the left, and each side has keys of its own and a NULL."""
    left = spark.range(24, numPartitions=4).selectExpr("if(id < 16, 1, nullif(id - 14, 5)) AS k", "id % 3 AS v",
                                                       "concat('review ', id) AS name", *columns)
    right = spark.range(9, numPartitions=1).selectExpr("nullif(id div 2 - 1, 0) AS k", "id % 4 AS v",
                                                       "concat('listing ', id) AS name", *columns)
    return left, right


def is_salted(joined):
    return "_unskew_salt" in joined._jdf.queryExecution().optimizedPlan().toString()


@in_both_languages
@pytest.mark.parametrize("name, how", [
    ("left", "left"), ("full", "outer"), ("inner", "left_anti"), ("distinct", "semi")])
def test_a_term_that_the_plan_does_not_know_is_kept(spark, run, name, how):
    left, right = sides(spark)
    on = (left.k == right.k) & (right.v > 0) & (left.v != right.v)
    joined = run(name, left, right, on, how)
    assert result(joined) == result(left.join(right, on, how))
    assert is_salted(joined) or name == "distinct"


@in_both_languages
def test_keys_that_the_caller_casts_or_computes_are_salted(spark, run):
    events = spark.range(12, numPartitions=4).selectExpr("timestamp_seconds(1704067200 + id * 9000) AS ts",
                                                         "if(id % 2 = 0, ' A', 'a') AS email")
    days = spark.range(3).selectExpr("timestamp_seconds(1704067201 + id * 86400) AS ts",
                                     "if(id = 0, 'a ', 'b') AS email")
    on = F.to_date(events.ts) == F.to_date(days.ts)
    joined = run("day", events, days, on, "inner")
    assert is_salted(joined) and result(joined) == result(events.join(days, on)) and joined.count() == 12
    keys = [[F.lower(F.trim(side.email))] for side in (events, days)]
    joined = run("email", events, days, keys[0][0] == keys[1][0], "inner", *keys)
    assert is_salted(joined) and result(joined) == result(events.join(days, keys[0][0] == keys[1][0]))


@in_both_languages
def test_a_join_that_the_plan_is_not_for_runs_as_it_is(spark, run):
    left, right = sides(spark)
    for on, how in [((left.k == right.k) | (left.v == right.v), "inner"), (left.k == right.k + 1, "inner"),
                    (left.k.eqNullSafe(right.k), "inner"), (["v"], "inner"), (["k"], "right")]:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "unskew: running the plain join")
            joined = run("inner", left, right, on, how)
        assert not is_salted(joined) and joined.sameSemantics(left.join(right, on, how))


def test_a_plan_that_does_not_state_its_condition_asks_for_it(spark, runner):
    with pytest.raises(TypeError, match="'on' and 'how'"):
        runner.run(spark, CASES["left"], "pyspark", sides(spark))


@in_both_languages
@pytest.mark.parametrize("name, how", [
    ("full", "full"), ("nulls", "left"), ("isolated", "full"), ("condition", "full")])
def test_aliases_and_each_sides_own_key_still_resolve(spark, run, name, how):
    reviews, listings = sides(spark, "id AS twice", "-id AS twice")
    reviews, listings = reviews.alias("r"), listings.alias("l")
    on = F.expr("r.k = l.k AND r.v < l.v") if name == "condition" else ["k"]
    columns = ["*", "r.name", "l.name", "l.k", "r.*", reviews["k"], listings["k"]]
    plain = reviews.join(listings, on, how)
    assert result(run(name, reviews, listings).select(columns)) == result(plain.select(columns))


@in_both_languages
@pytest.mark.parametrize("name", ["full", "isolated"])
def test_sides_that_come_from_one_table_are_told_apart(spark, run, name):
    left, _ = sides(spark)
    right = left.where("v = 0").select((left.k + left.v).alias("k"), left.name.alias("other"))
    on = (left.k == right.k) & (left.name < right.other)
    joined = run(name, left, right, on, "full")
    assert result(joined.select("*", right.k)) == result(left.join(right, on, "full").select("*", right.k))


@in_both_languages
def test_a_frame_joins_itself_around_a_union(spark, run):
    rows, _ = sides(spark)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "unskew: this result has each key once")
        joined = run("isolated", rows.alias("a"), rows.alias("b"))
    plain = rows.alias("a").join(rows.alias("b"), ["k"], "full")
    assert result(joined.select("*", "b.name")) == result(plain.select("*", "b.name"))


@pytest.mark.parametrize("language", ["pyspark", "scala", "sql"])
@pytest.mark.parametrize("payload", [
    "0.0D * (id % 2 - 0.5D)", pytest.param("parse_json(string(id))", marks=needs_spark_4),
    pytest.param("collate(if(id % 2 = 0, 'Ann', 'ANN'), 'UTF8_LCASE')", marks=needs_spark_4)])
def test_unmatched_rows_keep_values_that_compare_equal(spark, run, payload):
    left, _ = sides(spark)
    right = spark.range(6).selectExpr("1L AS k", "id div 4 AS v", "id", f"{payload} AS p")
    right = right.dropDuplicates(["id"]).drop("id")
    plain = left.alias("l").join(right.alias("r"), F.expr("l.k = r.k AND l.v < r.v"), "full")
    assert result(run("condition", left, right)) == result(plain)


@pytest.mark.parametrize("language", ["pyspark", "scala", "sql"])
def test_keys_guessed_to_be_text_do_not_double_numbers(spark, run):
    left, right = sides(spark)
    joined = run("guessed", left, right)
    assert result(joined) == result(left.join(right, ["k"]))
    assert joined.where("k = 1").select(F.spark_partition_id()).distinct().count() > 1


@pytest.mark.parametrize("language", ["pyspark", "scala", "sql"])
def test_names_that_differ_in_case_are_two_columns(spark, run):
    spark.conf.set("spark.sql.caseSensitive", True)
    left, right = sides(spark, "id % 2 + 1 AS K")
    assert result(run("two_cases", left, right)) == result(left.join(right, ["k", "K"], "full"))
    assert result(run("full", left, right)) == result(left.join(right, ["k"], "full"))


@in_both_languages
def test_two_streams_are_refused_and_one_is_salted(spark, run):
    stream = spark.readStream.format("rate").load().selectExpr("value AS k")
    with pytest.raises((ValueError, pyspark.errors.IllegalArgumentException), match="two streams"):
        run("inner", stream, stream.alias("other"))
    assert "_unskew_salt" in run("inner", stream, sides(spark)[1])._jdf.queryExecution().analyzed().toString()


def test_settings_that_cannot_be_read_do_not_stop_the_code(spark, runner, monkeypatch):
    get = type(spark.conf).get

    def refuse(conf, name, *default):
        caller = inspect.currentframe().f_back.f_globals.get("__name__", "")
        if not caller.startswith("pyspark"):  # PySpark reads settings of its own as it builds a column
            raise RuntimeError("CONFIG_NOT_AVAILABLE")
        return get(conf, name, *default)

    left, right = sides(spark)
    monkeypatch.setattr(type(spark.conf), "get", refuse)
    assert is_salted(runner.run(spark, CASES["inner"], "pyspark", [left, right]))


@pytest.mark.parametrize("language", ["pyspark", "scala", "sql"])
def test_identical_rows_are_spread_and_unused_columns_are_not_read(spark, run, tmp_path):
    spark.range(400, numPartitions=4).selectExpr("1L AS k", "id AS unused").write.parquet(str(tmp_path / "left"))
    spark.conf.set("spark.sql.files.minPartitionNum", 4)
    joined = run("inner", spark.read.parquet(str(tmp_path / "left")), spark.range(3).toDF("k")).select("k")
    assert "ReadSchema: struct<k:bigint>" in joined._jdf.queryExecution().executedPlan().toString()
    assert sorted(joined.groupBy(F.spark_partition_id()).count().collect()) == [(i, 100) for i in range(4)]


@pytest.mark.parametrize("tasks", [4, 1], ids=["by_task", "dealt"])
def test_a_retried_task_sends_each_row_where_its_first_attempt_did(spark, tmp_path, tasks):
    """Reducers may read from different attempts of one map task, so the order of its rows must not matter."""
    interpret(spark)
    join = load(plan(tmp_path, case("retried", left={"tasks": tasks}), "pyspark"))["join"]
    rows = spark.range(200, numPartitions=tasks).selectExpr("1 + id div 200 AS k", "id")
    places = [set(join(rows.sortWithinPartitions(order), spark.range(3).toDF("k"))
                  .select("id", F.spark_partition_id()).collect()) for order in (F.asc("id"), F.hash("id"))]
    assert places[0] == places[1] and len(places[0]) == 200
    assert len({partition for _, partition in places[0]}) == 4


@pytest.mark.parametrize("name", ["full", "isolated"])
def test_sql_keeps_a_column_that_was_added_after_planning(spark, tmp_path, name):
    interpret(spark)
    planned = case(name, "full", CASES[name].spec["strategy"])
    planned.spec["left"]["columns"] = [key("k", "bigint"), key("v", "bigint")]
    left, right = sides(spark, "map(id, 1) AS added")
    left.createOrReplaceTempView("left_table")
    right.createOrReplaceTempView("right_table")
    assert result(spark.sql(plan(tmp_path, planned, "sql"))) == result(left.join(right, ["k"], "full"))


def test_two_plans_share_one_helper_module(spark, tmp_path, monkeypatch):
    interpret(spark)
    (tmp_path / "unskew_helpers.py").write_text(plan(tmp_path, CASES["inner"], "pyspark", "--helpers", "only"))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "unskew_helpers", raising=False)
    left, right = sides(spark)
    codes = [plan(tmp_path, CASES[name], "pyspark", "--helpers", "imported") for name in ("inner", "full")]
    assert all(code.count("\n") < 45 for code in codes)
    inner, full = [load(code)["join"] for code in codes]
    third = right.select("k", F.col("v").alias("w"))
    assert result(full(inner(left, right), third)) == result(left.join(right, ["k"]).join(third, ["k"], "full"))


def printed(folder, name, what):
    (folder / "counts.json").write_text(json.dumps(CASES[name].counts["left"]))
    return load(unskew("validate", "-", "--keys", folder / "counts.json", "--print", what,
                       stdin=json.dumps(CASES[name].spec).encode()).stdout)


def test_the_full_check_sees_swapped_aliases_and_merged_values(spark, tmp_path):
    interpret(spark)
    code = printed(tmp_path, "condition", "check")
    left, right = sides(spark, "0.0D * (id % 2 - 0.5D) AS zero")
    reviews, listings = left.alias("r"), right.alias("l")
    assert code["check"](reviews, listings) > 0

    def under_its_own_aliases(a, b):
        return a.alias("l").join(b.alias("r"), F.expr("l.k = r.k AND l.v < r.v"), "full")

    for rewrite in under_its_own_aliases, lambda a, b: code["join"](a, b.withColumn("zero", F.abs("zero"))):
        with pytest.raises(AssertionError, match="lost [1-9]"):
            code["check"](reviews, listings, rewrite)


def test_the_full_check_runs_the_callers_own_condition(spark, tmp_path):
    interpret(spark)
    check, (left, right) = printed(tmp_path, "left", "check")["check"], sides(spark)
    on = (left.k == right.k) & (right.v > 0)
    assert check(left, right, on=on, how="left") == left.join(right, on, "left").count()
    with pytest.raises(ValueError, match="your own `on`"):
        check(left, right)


def test_the_sampler_loads_without_a_session_and_takes_columns_of_one_name(spark, tmp_path, monkeypatch):
    interpret(spark)
    with monkeypatch.context() as without_spark:
        without_spark.setattr(pyspark.SparkContext, "_active_spark_context", None)
        sample = printed(tmp_path, "inner", "sampler")["sample"]
    left, right = sides(spark, "id AS v")
    paths = sample(left, right, tmp_path)
    verdict = unskew("validate", "-", "--left", paths["left"], "--right", paths["right"], "--format", "json",
                     stdin=json.dumps(CASES["inner"].spec).encode(), expect=None).json
    assert verdict["equivalent"] and verdict["plain"]["rows"] == left.join(right, "k").count()
