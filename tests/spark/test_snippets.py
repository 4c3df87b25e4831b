"""Each advice's code, pasted into the job that it is for, gives the same rows in even tasks."""
import json

import pytest
from expectations import report_of
from program import Server
from pyspark.sql import Window, functions as F
from samples import load
from spark_logs import PLAIN_LOG

pytestmark = pytest.mark.every_spark

ROWS, KEY = 160_000, "the key"
SETTINGS = {**PLAIN_LOG, "spark.sql.shuffle.partitions": "16"}


def odd_column(spark):
    """Of a type that Spark cannot hash."""
    return ("parse_json('1')" if spark.version >= "4" else "map(1, 1)") + " AS odd"


def clicks(spark, hot="0", mappers=8):
    """Three rows in four have one key."""
    return spark.range(0, ROWS, 1, mappers).selectExpr(
        f"if(id % 4 > 0, {hot}, id % 9973) AS `{KEY}`", "xxhash64(id) AS a", "id div 7 AS t", odd_column(spark))


def visitors(spark):
    """Shares the name of a column with the clicks."""
    return spark.range(0, 5000, 1, 1).selectExpr(f"id AS `{KEY}`", "id % 2 AS a")


def salted(left, right):
    return left.join(right, [KEY, "salt"]).drop("salt")


def salt_by_key(left, right):
    return (left.withColumn("salt", F.pmod(F.hash(KEY), F.lit(2))),
            right.withColumn("salt", F.explode(F.array(F.lit(0), F.lit(1)))))


def with_two_of_a_name(frame):
    return frame.select("*", F.col("t").alias("b"), (-F.col("t")).alias("b"))


def pasted(advice, **names):
    exec(advice["snippet"], names)
    return names


def hinted(spark, advice, query, name=""):
    return spark.sql(query.format(hint=advice["sql_hint"].replace("BROADCAST(?)", f"BROADCAST({name})")))


def cases(spark):
    """By name: the plain query, its advice's strategy, and the query as that advice mends it."""
    left, right, nulls = clicks(spark), visitors(spark), clicks(spark, "null")
    left.createOrReplaceTempView("clicks")
    right.createOrReplaceTempView("visitors")
    twice = with_two_of_a_name(left)
    on = (nulls[KEY] == right[KEY]) & (right["a"] == 1)
    whole, ordered = Window.partitionBy(KEY), Window.partitionBy(KEY).orderBy(F.desc("t"))
    join_query = f"SELECT {{hint}} c.a, v.a FROM clicks c JOIN visitors v USING (`{KEY}`)"
    return {
        "nulls": (nulls.join(right, on, "left"), "handle_nulls",
                  lambda advice: pasted(advice)["join"](nulls, right, on, "left")),
        "semi": (right.join(left, KEY, "semi"), "distinct_keys",
                 lambda advice: pasted(advice)["join"](right, left, KEY, "semi")),
        "own salt": (salted(*salt_by_key(twice, right)), "fix_salt",
                     lambda advice: salted(*pasted(advice)["salt"](twice, right))),
        "broadcast": (left.join(right, KEY), "broadcast",
                      lambda advice: left.join(pasted(advice, right=right)["right"], KEY)),
        "broadcast in sql": (spark.sql(join_query.format(hint="")), "broadcast",
                             lambda advice: hinted(spark, advice, join_query, "v")),
        "whole": (twice.select("*", F.max("a").over(whole).alias("top"), F.count("*").over(whole).alias("n")),
                  "rewrite_window", lambda advice: pasted(advice)["window"](twice)),
        "running": (with_two_of_a_name(nulls).select("*", F.sum("t").over(ordered).alias("so_far"),
                                                     F.rank().over(ordered).alias("place")),
                    "rewrite_window", lambda advice: pasted(advice)["window"](with_two_of_a_name(nulls))),
        "ranges": (twice.repartition(KEY), "repartition", lambda advice: pasted(advice, df=twice)["df"]),
        "rebalance": (twice.repartition(KEY, F.lit(1)), "rebalance",
                      lambda advice: pasted(advice, df=pasted(advice, df=twice)["df"])["df"]),
        "rebalance in sql": (spark.sql(f"SELECT * FROM clicks DISTRIBUTE BY `{KEY}`"), "rebalance",
                             lambda advice: hinted(spark, advice, "SELECT {hint} * FROM clicks")),
    }


def fingerprint(spark, name, frame):
    spark.sparkContext.setJobDescription(name)
    columns = [F.col(f"c{place}").cast("string") if type_ in ("variant", "map<int,int>") else f"c{place}"
               for place, (_, type_) in enumerate(frame.dtypes)]
    by_place = frame.toDF(*[f"c{place}" for place in range(len(columns))])
    return frame.dtypes, by_place.select(F.count("*"), F.sum(F.xxhash64(*columns) % 1_000_000_007)).first()


def most_rows_read(folder):
    """By job description: the most shuffled rows that any task read."""
    described, most = {}, {}
    for line in next(folder.glob("local-*")).open():
        if line.startswith('{"Event":"SparkListenerJobStart"'):
            job = json.loads(line)
            described.update(dict.fromkeys(job["Stage IDs"], job["Properties"].get("spark.job.description")))
        elif line.startswith('{"Event":"SparkListenerTaskEnd"'):
            task = json.loads(line)
            name, rows = described[task["Stage ID"]], task["Task Metrics"]["Shuffle Read Metrics"]["Total Records Read"]
            most[name] = max(most.get(name, 0), rows)
    return most


def findings_of(folder):
    return {finding["where"]["description"]: finding for finding in report_of(folder)["findings"]
            if finding["cause"] != "slow_task"}


def advice_of(finding, strategy):
    return next(advice for advice in finding["advice"] if advice["strategy"] == strategy)


def test_each_snippet_keeps_the_rows_and_evens_the_tasks(logged_spark, tmp_path):
    with logged_spark(tmp_path / "before", SETTINGS) as spark:
        expected = {name: fingerprint(spark, name, plain) for name, (plain, _, _) in cases(spark).items()}
    found = findings_of(tmp_path / "before")
    with logged_spark(tmp_path / "after", SETTINGS) as spark:
        for name, (_, strategy, mend) in cases(spark).items():
            advice = advice_of(found[name], strategy)
            for setting, value in advice["settings"].items():
                spark.conf.set(setting, value)
            assert fingerprint(spark, name, mend(advice)) == expected[name], name
            for setting in advice["settings"]:
                spark.conf.set(setting, "false") if setting.endswith("enabled") else spark.conf.unset(setting)
    before, after = most_rows_read(tmp_path / "before"), most_rows_read(tmp_path / "after")
    assert {name: after[name] for name in expected if after[name] > before[name] / 3} == {}


def test_a_write_by_few_keys_becomes_even_in_hardly_more_files(logged_spark, tmp_path):
    def write(run, mend):
        with logged_spark(tmp_path / run, {**SETTINGS, "spark.sql.shuffle.partitions": "32"}) as spark:
            rows = spark.range(0, 200_000, 1, 1).selectExpr("id", "chr(97 + greatest(id % 10 - 5, 0)) AS country")
            mend(rows).write.partitionBy("country").mode("overwrite").parquet(str(tmp_path / "out"))
        return len(list((tmp_path / "out").glob("*/*.parquet"))), most_rows_read(tmp_path / run)[None]

    assert write("before", lambda rows: rows.repartition("country")) == (5, 120_000)
    (finding,) = findings_of(tmp_path / "before").values()
    files, most_rows = write("after", lambda rows: pasted(advice_of(finding, "repartition"), df=rows)["df"])
    assert files <= 15 and most_rows <= 30_000 and findings_of(tmp_path / "after") == {}


def test_a_plan_from_a_finding_returns_the_querys_rows_or_is_refused(logged_spark, tmp_path):
    def tables(spark):
        return [spark.read.parquet(str(tmp_path / name)) for name in ("clicks", "visitors")]

    def on(left, right):
        return (left[KEY] == right[KEY]) & (right["a"] == 1)

    with logged_spark(tmp_path / "log", SETTINGS) as spark, Server(tmp_path / "service", checked=False) as server:
        clicks(spark, "2", 2).drop("odd").write.parquet(str(tmp_path / "clicks"))
        visitors(spark).write.parquet(str(tmp_path / "visitors"))
        left, right = tables(spark)
        order = Window.partitionBy(KEY).orderBy(F.desc("t"))
        expected = fingerprint(spark, "join", left.join(right, on(left, right), "left"))
        fingerprint(spark, "rank", left.withColumn("place", F.dense_rank().over(order)))
        fingerprint(spark, "lag", left.withColumn("gap", F.lag("t").over(order)))
        spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty()
        report = server.post("/v1/runs", next((tmp_path / "log").glob("local-*"))).json
        found = {finding["where"]["description"]: finding for finding in report["findings"] if finding["keys"]}

        server.post(f"/v1/hot-keys/{found['join']['hot_key_tables']['left']}", f"{KEY},count\n2,120000\n")
        server.put("/v1/plans/p", {"finding": found["join"]["id"], "strategy": "salt"})
        join = load(server.get("/v1/plans/p/code", salts="embedded").text)["join"]
        assert fingerprint(spark, "salted", join(left, right, on(left, right), "left")) == expected
        with pytest.raises((TypeError, ValueError), match=r"\bon\b"):
            join(left, right)

        top = {"function": "dense_rank", "order_by": [{"column": "t", "descending": True}], "limit": 3}
        server.put("/v1/plans/p", {"finding": found["rank"]["id"], "top": top})
        ascending = {"finding": found["rank"]["id"], "top": {**top, "order_by": [{"column": "t"}]}}
        assert "t DESC" in server.put("/v1/plans/p", ascending, expect=422).detail

        advice = advice_of(found["lag"], "rewrite_window")
        assert (advice["expected_task_ms"], "snippet" in advice) == (None, False) and "no code" in advice["why"]
