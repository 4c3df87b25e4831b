"""The probes and the manual's cron query count what an operator really took in."""
import re

import pytest
from program import ROOT, Server, quote
from pyspark.errors import AnalysisException
from pyspark.sql import functions as F
from samples import load
from spark_logs import PLAIN_LOG

pytestmark = pytest.mark.every_spark

ORDERS = """SELECT id, if(id % 4 > 0, ' Ann ', string(id)) AS email, if(id % 4 > 0, NULL, int(id)) AS utm,
                   id % 4 < 3 AS paid, map(id, 1) AS `a, b:<c`, named_struct('x', 1.5, 'id', 2) AS nested
            FROM range(0, 300000, 1, 2)"""
QUERIES = {
    "expression": "SELECT o.id FROM orders o LEFT JOIN people p ON upper(o.email) = upper(p.email)",
    "literal": "SELECT o.id FROM orders o LEFT JOIN people p ON coalesce(o.utm, -1) = p.number",
    "filtered": "SELECT id FROM (SELECT id, email AS who FROM orders WHERE paid) LEFT JOIN people p ON who = p.email",
}


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path / "service", checked=False) as running:
        yield running


def make_tables(spark, folder):
    people = "SELECT string(id) AS email, int(id) AS number FROM range(0, 1000, 1, 1)"
    for name, query in ("orders", ORDERS), ("people", people):
        if not (folder / name).exists():
            spark.sql(query).write.parquet(str(folder / name))
        spark.catalog.createTable(name, str(folder / name))


def test_probes_count_the_operators_own_input_or_ask_for_it(logged_spark, server, tmp_path):
    with logged_spark(tmp_path / "log", {**PLAIN_LOG, "spark.sql.shuffle.partitions": "8"}) as spark:
        make_tables(spark, tmp_path)
        for name, query in QUERIES.items():
            spark.sparkContext.setJobDescription(name)
            spark.sql(query).write.format("noop").mode("overwrite").save()
    (log,) = (tmp_path / "log").glob("local-*")
    found = {finding["where"]["description"]: finding for finding in server.post("/v1/runs", log).json["findings"]
             if finding["cause"] == "join"}

    def stored(name):
        return server.get("/v1/hot-keys/" + quote(found[name]["hot_key_tables"]["left"])).json

    def hottest(name):
        table = stored(name)
        return table["version"], table["head"][0]["key"], table["head"][0]["rows"]

    def probe(name, lang="pyspark"):
        return server.get(f"/v1/findings/{found[name]['id']}/probe", lang=lang).text

    def run_sql_probe(name):
        for url, counts in spark.sql(probe(name, "sql")).collect():
            server.post(url.removeprefix(server.url), counts)

    def make_view(name, answer):
        statement = re.search(r"CREATE .*\n.*", probe(name, "sql"))[0].replace("--", "")
        with pytest.raises(AnalysisException, match="unskew_left_"):
            run_sql_probe(name)
        spark.sql(statement.replace("?", answer))

    with logged_spark(tmp_path / "probes", {"spark.sql.shuffle.partitions": "2"}) as spark:
        make_tables(spark, tmp_path)
        orders = spark.table("orders")
        columns = [{"name": name, "type": type_} for name, type_ in orders.dtypes]

        run_sql_probe("expression")
        assert hottest("expression") == (1, " ANN ", 225_000) and stored("expression")["columns"] == columns
        load(probe("expression"))["probe"](orders)
        assert hottest("expression") == (2, " ANN ", 225_000)

        server.put("/v1/plans/p", {"finding": found["expression"]["id"], "needs_on": True, "strategy": "salt"})
        people = spark.table("people")
        keys = F.upper(orders["email"]), F.upper(people["email"])
        join = load(server.get("/v1/plans/p/code", salts="embedded").text)["join"]
        salted = join(orders, people, keys[0] == keys[1], "left", [keys[0]], [keys[1]])
        assert "_unskew_" in salted._jdf.queryExecution().optimizedPlan().toString()
        assert salted.select(F.count("*"), F.count("number")).first() == (300_000, 250)

        make_view("literal", "-1")
        run_sql_probe("literal")
        assert hottest("literal") == (1, -1, 225_000) and stored("literal")["columns"] == columns
        with pytest.raises(ValueError, match=r"coalesce\(utm, \?\)"):
            load(probe("literal"))["probe"](orders)
        load(probe("literal"))["probe"](orders, left_keys=[F.coalesce("utm", F.lit(-1))])
        assert hottest("literal") == (2, -1, 225_000)

        make_view("filtered", "SELECT id, email AS who FROM orders WHERE paid")
        run_sql_probe("filtered")
        assert hottest("filtered") == (1, " Ann ", 150_000)


def test_the_manuals_cron_query_loses_no_key(spark, server):
    keys = [None, "NULL", "", '"foo', 'bar"', "a\tb\n", "\\N", "é"]
    rows = [(key,) for place, key in enumerate(keys) for _ in range(10 - place)]
    spark.createDataFrame(rows, "merchant_id string").createOrReplaceTempView("payments")
    query = re.search(r"```sql\n(.*?)```", (ROOT / "docs" / "hot-keys.md").read_text(), re.DOTALL)[1]
    (line,) = spark.sql(query).first()
    table = server.post("/v1/hot-keys/t", line + "\n").json
    assert "\n" not in line and [entry["key"] for entry in table["head"]] == keys[1:]
    assert (table["null_rows"], table["rows"], table["rows_inferred"]) == (10, len(rows), False)
