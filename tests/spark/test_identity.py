"""Findings of random SQL keep their ids from day to day, and have the keys of Spark's own plan."""
import json
import os
import random
import re
import uuid

import pytest
from plan_cases import join_case
from plan_runner import load, plain, plan
from program import unskew
from pyspark.sql import Window
from pyspark.sql import functions as F
from random_sql import SECRET, TABLES, draw_queries, table_columns
from samples import load as load_code

SEED, QUERIES = int(os.environ.get("UNSKEW_SEED", 11)), int(os.environ.get("UNSKEW_QUERIES", 24))
PLAIN_LOG = {
    "spark.eventLog.compress": "false",
    "spark.eventLog.rolling.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.exchange.reuse": "false"
}
KEY_LISTS = {
    "SortMergeJoinExec": ["leftKeys", "rightKeys"],
    "WindowExec": ["partitionSpec"],
    "ObjectHashAggregateExec": ["groupingExpressions"]
}


def each(sequence):
    return [sequence.apply(i) for i in range(sequence.size())]


def tree(expression):
    """Catalyst's JSON lists a tree's nodes in pre-order."""
    nodes = iter(json.loads(expression.toJSON()))

    def take():
        node = next(nodes)
        return {
            **node, "class": node["class"].split(".")[-1],
            "children": [take() for _ in range(node["num-children"])]
        }

    return take()


def columns_in(node):
    if node["class"] == "AttributeReference":
        return [node["name"]]
    return [name for child in node["children"] for name in columns_in(child)]


def spark_keys(expressions, aliases):
    """For each key: its name, its type, and the columns in its computation or None."""
    keys = []
    for expression in expressions:
        node = tree(expression)
        if node["class"] == "IsNull":  # the second half of a `<=>`
            keys[-1] = describe(node["children"][0], keys[-1][1], aliases)
        else:
            keys.append(describe(node, expression.dataType().simpleString(), aliases))
    return keys


def describe(node, data_type, aliases):
    while node["class"] == "Cast":
        node = node["children"][0]
    name = columns_in(node)[0]
    while node["class"] == "AttributeReference" and node["exprId"]["id"] in aliases:
        node = aliases[node["exprId"]["id"]]
    return name, data_type, None if node["class"] == "AttributeReference" else columns_in(node)


def spark_operators(frame):
    """The key lists of each operator that reads a shuffle."""
    nodes, aliases = [frame._jdf.queryExecution().sparkPlan()], {}
    for node in nodes:
        nodes += each(node.children())
    kinds = [node.getClass().getSimpleName() for node in nodes]
    for node in (node for node, kind in zip(nodes, kinds) if kind == "ProjectExec"):
        for item in map(tree, each(node.projectList())):
            if item["class"] == "Alias":
                aliases[item["exprId"]["id"]] = item["children"][0]
    operators = [[spark_keys(each(getattr(node, side)()), aliases) for side in KEY_LISTS[kind]]
                 for node, kind in zip(nodes, kinds) if kind in KEY_LISTS]
    return operators[-1:] if "ObjectHashAggregateExec" in kinds else operators


def make_hot(event):
    """The tables are tiny, so the log is told that the first task of each shuffle read a gigabyte."""
    sizes = {"local bytes read": 1 << 30, "records read": 10 ** 7}
    reads = [item for item in event["Task Info"]["Accumulables"] if item.get("Name") in sizes]
    for item in reads:
        item["Update"] = str(sizes[item["Name"]])
    if reads:
        event["Task Metrics"]["Shuffle Read Metrics"].update({
            "Local Bytes Read": len(reads) << 29,
            "Total Records Read": 10**7
        })


def read_findings(folder):
    """By the name of their query."""
    [path] = [path for path in folder.iterdir() if not path.name.startswith(".")]
    events = [json.loads(line) for line in path.read_text().splitlines()]
    query_of, reads_seen = {}, set()
    for event in events:
        if event["Event"] == "SparkListenerJobStart":
            query_of.update({stage: event["Properties"].get("test.query") for stage in event["Stage IDs"]})
        if event["Event"] == "SparkListenerTaskEnd":
            reads = frozenset(item["ID"] for item in event["Task Info"]["Accumulables"]
                              if item.get("Name") == "records read")
            if not reads & reads_seen:
                make_hot(event)
            reads_seen |= reads
    report = unskew("analyze", "--format", "json", "-",
                    stdin="".join(json.dumps(event) + "\n" for event in events).encode())
    assert SECRET not in report.stdout
    findings = {}
    for finding in report.json["findings"]:
        if finding["cause"] != "slow_task":
            findings.setdefault(query_of[finding["stage_id"]], []).append(finding)
    return findings


def run_query(spark, query, day, run_id, out):
    frame = spark.sql(query.sql(day))
    descriptions = {"label": f"nightly {query.name} for {day} (run {run_id})", "text": query.sql(day), "writes": None}
    spark.sparkContext.setJobDescription(descriptions[query.kind])
    spark.sparkContext.setLocalProperty("test.query", query.name)
    if query.kind == "writes":
        frame.write.orc(str(out / day / query.name / run_id))
    else:
        frame.write.format("noop").mode("overwrite").save()
    return frame


def run_day(logged_spark, folder, day, queries, look=lambda frame: None):
    run_id = str(uuid.UUID(int=random.Random(day).getrandbits(128)))
    with logged_spark(folder / f"log-{day}", PLAIN_LOG) as spark:
        for table in TABLES:
            path = str(folder / "lake" / table / day)
            spark.range(0, 200, 1, 1).selectExpr(*table_columns(table)).write.parquet(path)
            spark.read.parquet(path).createOrReplaceTempView(table)
        seen = {query.name: look(run_query(spark, query, day, run_id, folder / "out")) for query in queries}
    return read_findings(folder / f"log-{day}"), seen


def shown_columns(expression):
    words = re.findall(r"`([^`]+)`|(\w+)\b(?!\()", re.sub(r" as \w+\)", ")", expression))
    return [quoted or word for quoted, word in words if word not in ("CASE", "WHEN", "THEN", "ELSE", "END")]


def agrees(side, keys):
    """How a key is computed may be unknown; its name and type are right all the same."""
    if side["keys"] != [name for name, _, _ in keys]:
        return False
    for (name, data_type, columns), our_type, expression in zip(keys, side["key_types"], side["key_expressions"]):
        ours = expression and shown_columns(expression)
        if our_type not in (None, data_type) or (ours != columns and name not in side["unknown_keys"]):
            return False
    return True


def ids(findings):
    return {finding["id"] for finding in findings}


@pytest.mark.every_spark
def test_ids_hold_from_day_to_day_and_keys_are_sparks(logged_spark, tmp_path):
    queries = draw_queries(SEED, QUERIES)
    first, operators = run_day(logged_spark, tmp_path, "2027-01-02", queries, spark_operators)
    # Another order, and other company.
    later = random.Random(SEED).sample(queries, QUERIES * 2 // 3)
    second, _ = run_day(logged_spark, tmp_path, "2027-02-13", later)

    for query in queries:
        findings, sql = first[query.name], query.sql("today")
        assert len(findings) == len(operators[query.name]), sql
        for key_lists in operators[query.name]:
            assert any(all(map(agrees, finding["sides"].values(), key_lists))
                       for finding in findings), (sql, key_lists, findings)
        for finding in findings:
            assert finding["occurrences"] == 1, sql
            assert finding["where"]["writes"] == (query.name if query.kind == "writes" else None)
            assert (finding["where"]["description"] is None) == (query.kind == "writes")
            assert "wide" in query.template or not any(side["unknown_keys"] for side in finding["sides"].values()), sql
    for query in later:
        assert ids(second[query.name]) == ids(first[query.name]), query.sql("today")


CURED_JOINS = [("inner", "salt", "left"), ("left_outer", "salt", "right"), ("full_outer", "salt", "left"),
               ("inner", "salt_2d", "left"), ("full_outer", "salt_2d", "left"), ("left_outer", "handle_nulls", "left"),
               ("left_anti", "handle_nulls", "left"), ("left_semi", "distinct_keys", "right"),
               ("inner", "isolate_broadcast", "left"), ("full_outer", "isolate_broadcast", "left")]


@pytest.mark.every_spark
def test_generated_code_keeps_the_ids_of_its_join_and_of_the_next_operator(logged_spark, tmp_path):
    cases = [join_case(*choice, "number") for choice in CURED_JOINS]
    found = {}
    for day in "plain", "cured":
        with logged_spark(tmp_path / day, PLAIN_LOG) as spark:
            for case in cases:
                folder = tmp_path / case.name
                folder.mkdir(exist_ok=True)
                frames = load(spark, folder, case)
                if day == "plain":
                    joined = plain(case.spec, *frames)
                else:
                    joined = load_code(plan(folder, case, "pyspark"))["join"](*frames)
                spark.sparkContext.setJobDescription(case.name)
                spark.sparkContext.setLocalProperty("test.query", case.name)
                ranked = joined.select("k", F.count("k").over(Window.partitionBy("`left.id`")).alias("twins"))
                ranked.write.format("noop").mode("overwrite").save()
        found[day] = read_findings(tmp_path / day)
    for case in cases:
        assert len(found["plain"][case.name]) == 2
        assert ids(found["plain"][case.name]) <= ids(found["cured"][case.name]), case.name
