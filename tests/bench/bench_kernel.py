"""Validating a salted join of 5 million by 1 million rows: the kernel, DuckDB and a warm local Spark.

Each reads the same two CSV files, runs the plain and the salted join, and finds that no row differs.
It needs Spark's Python, which has DuckDB too."""
import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

import duckdb
from harness import heading, peak_mib, row, side_by_side
from pyspark.sql import SparkSession

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

from program import UNSKEW, Server, unskew  # noqa: E402
from samples import load  # noqa: E402

PARTITIONS = 16  # few, which suits a local Spark
COLUMNS = {
    "left": {"payment_id": "bigint", "merchant_id": "bigint", "amount": "decimal(10,2)", "memo": "string"},
    "right": {"merchant_id": "bigint", "name": "string"},
}


def write_inputs(folder, rows):
    """Keys 17, 4 and 92 have 46%, 15% and 6% of the left rows."""
    keys = rows // 5
    duckdb.sql(f"""
        COPY (SELECT i AS payment_id,
                     CASE WHEN hash(i) % 100 < 46 THEN 17 WHEN hash(i) % 100 < 61 THEN 4 WHEN hash(i) % 100 < 67 THEN 92
                          ELSE hash(-i) % {keys} END AS merchant_id,
                     (hash(i + {rows}) % 100000 / 100)::decimal(10,2) AS amount, md5(i::text)[:16] AS memo
              FROM range({rows}) t(i)) TO '{folder}/left.csv';
        COPY (SELECT i AS merchant_id, 'merchant ' || i AS name FROM range({keys}) t(i) ORDER BY hash(i))
            TO '{folder}/right.csv';
        COPY (SELECT merchant_id, count(*) AS count FROM '{folder}/left.csv' GROUP BY 1 ORDER BY 2 DESC LIMIT 200)
            TO '{folder}/counts.csv'""")
    sides = {side: {"columns": [{"name": name, "type": type_} for name, type_ in columns.items()]}
             for side, columns in COLUMNS.items()}
    sides["left"].update(rows=rows, row_id=["payment_id"])
    sides["right"].update(rows=keys)
    spec = {"join_type": "inner", "strategy": "salt", "partitions": PARTITIONS, "keys": ["merchant_id"], **sides}
    (folder / "spec.json").write_text(json.dumps(spec))
    return [folder / "spec.json", "--keys", folder / "counts.csv"]


def kernel_command(folder, plan_arguments, rows):
    arguments = ["validate", *plan_arguments, "--left", folder / "left.csv", "--right", folder / "right.csv"]
    assert unskew(*arguments, "--format", "json").json["planned"]["rows"] == rows
    return [UNSKEW, *arguments]


def over_http(server, folder):
    spec = json.loads((folder / "spec.json").read_text())
    server.post("/v1/hot-keys/bench", folder / "counts.csv")
    server.put("/v1/plans/bench", {**spec, "left": {**spec["left"], "hot_keys": "bench"}})
    return ["curl", "-sSf", "--noproxy", "*", "-F", f"left=@{folder}/left.csv", "-F", f"right=@{folder}/right.csv",
            f"{server.url}/v1/plans/bench/validations"]


def duckdb_check(folder, plan_arguments):
    hot_keys = unskew("plan", *plan_arguments, "--format", "json").json["hot_keys"]
    pieces = ", ".join(f"({hot['key']}, {hot['pieces']})" for hot in hot_keys)

    def check():
        with duckdb.connect() as database:
            for side, columns in COLUMNS.items():
                database.sql(f"CREATE TABLE {side}_rows AS FROM read_csv('{folder}/{side}.csv', columns = {columns})")
            differing = database.sql(f"""
                WITH hot(merchant_id, pieces) AS (VALUES {pieces}),
                salted AS (SELECT l.*, coalesce(hash(payment_id) % pieces, 0)::int AS salt
                           FROM left_rows l LEFT JOIN hot USING (merchant_id)),
                copied AS (SELECT r.*, unnest(range(coalesce(pieces, 1)))::int AS salt
                           FROM right_rows r LEFT JOIN hot USING (merchant_id)),
                plain AS (FROM left_rows JOIN right_rows USING (merchant_id)),
                planned AS (SELECT * EXCLUDE (salt) FROM salted JOIN copied USING (merchant_id, salt))
                SELECT (SELECT count(*) FROM (FROM plain EXCEPT ALL FROM planned)),
                       (SELECT count(*) FROM (FROM planned EXCEPT ALL FROM plain))""").fetchone()
        assert differing == (0, 0)

    return check


def spark_check(folder, plan_arguments):
    join = load(unskew("plan", *plan_arguments, "--format", "pyspark").stdout)["join"]
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {"spark.driver.host": "127.0.0.1", "spark.driver.memory": "6g", "spark.ui.enabled": "false",
                "spark.ui.showConsoleProgress": "false", "spark.local.dir": str(folder),
                "spark.sql.shuffle.partitions": PARTITIONS}
    spark = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    schemas = {side: ", ".join(map(" ".join, columns.items())) for side, columns in COLUMNS.items()}

    def check():
        left, right = (spark.read.csv(str(folder / f"{side}.csv"), schemas[side], header=True).cache()
                       for side in COLUMNS)
        plain, planned = left.join(right, ["merchant_id"]), join(left, right)
        assert plain.exceptAll(planned).union(planned.exceptAll(plain)).count() == 0
        spark.catalog.clearCache()

    return check


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000, help="of the left side; the right has a fifth")
    parser.add_argument("--rounds", type=int, default=3, help="after the one that warms Spark")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Server(name, checked=False) as server:
        folder = Path(name)
        plan_arguments = write_inputs(folder, options.rows)
        megabytes = sum((folder / f"{side}.csv").stat().st_size for side in COLUMNS) / 2**20
        heading(f"Validating {options.rows:,} by {options.rows // 5:,} rows, {megabytes:.0f} MiB of CSV")
        command = kernel_command(folder, plan_arguments, options.rows)
        seconds = side_by_side({"unskew": command, "HTTP": over_http(server, folder),
                                "DuckDB": duckdb_check(folder, plan_arguments),
                                "warm Spark": spark_check(folder, plan_arguments)}, options.rounds)
        row("unskew validate", seconds["unskew"], f"{peak_mib(command):.0f} MiB at the peak")
        row("uploaded with curl", seconds["HTTP"])
        for peer in "DuckDB", "warm Spark":
            row(peer, seconds[peer], f"{seconds[peer] / seconds['unskew']:.1f}x our time")
        SparkSession.active().stop()


if __name__ == "__main__":
    main()
