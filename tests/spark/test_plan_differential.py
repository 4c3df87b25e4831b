"""Random joins, each run plainly and through the generated code of all three languages. No row may differ.

UNSKEW_SEEDS=FIRST:END draws other joins, or more."""
import os
import random
from dataclasses import dataclass

import pyspark
import pytest
from plan_cases import JOIN_TYPES, Case, is_planned
from plan_runner import Runner, interpret, result
from pyspark.sql import functions as F

pytestmark = [pytest.mark.every_spark, pytest.mark.filterwarnings("ignore:unskew")]
IS_SPARK_4 = pyspark.__version__ >= "4"
SEEDS = range(*map(int, os.environ.get("UNSKEW_SEEDS", "0:30" if IS_SPARK_4 else "100:130").split(":")))
NAMES = ["k", "Key", "select", "a b", "a.b", "x`y", "é", "l", "r", "left", "name", "salts", "hot", "t", "unskew_salt"]
# Each kind of key: its type in a spec, the column types that Spark joins as that, and values.
KEYS = [
    ("bigint", ["bigint", "int", "smallint"], [1, -2, 0, 7, 9]),
    ("string", ["string"], ["1", "01", "a", "a ", "", "é'"]),
    ("double", ["double"], ["0.0", "-0.0", "NaN", "1.5", "2.5"]),
    ("date", ["date"], ["2024-02-29", "1969-12-31", "2024-01-01", "2024-01-02"]),
    ("decimal(10,2)", ["decimal(10,2)"], ["1.50", "0.00", "-3.25", "7.00"]),
]
PAYLOADS = [
    ["double('0.0')", "double('-0.0')", "double('NaN')"],
    ["map('a', 1)", "map('a', 2)", "map('b', 1, 'a', 1)"],
    ["timestamp'2024-01-01 00:00:00.000001'", "timestamp'2024-01-01 00:00:00.000002'"],
    ["named_struct('x', array(1))", "named_struct('x', array(2))"],
    *[["collate('Ann', 'UTF8_LCASE')", "collate('ANN', 'UTF8_LCASE')"], ["parse_json('1')", "parse_json('[2]')"]]
    * IS_SPARK_4,
]
CONDITIONS = ["{l}.v < {r}.v", "{r}.v > 1", "{l}.v > 1", "{l}.v <> {r}.v OR {l}.v IS NULL",
              "string({l}.p) <= string({r}.p) AND {r}.v < 3", "string({l}.p) LIKE '%0.0' OR length(string({r}.p)) > 3"]


def quoted(name):
    return "`" + name.replace("`", "``") + "`"


def literal(value, type_name):
    text = "NULL" if value is None else "'" + str(value).replace("'", "\\'") + "'"
    return f"CAST({text} AS {type_name})"


@dataclass
class Join:
    case: Case
    queries: list  # each side's rows, as SQL
    on: str  # with {l} and {r} for the sides
    aliases: list  # the caller's
    passes_on: bool
    settings: dict


def draw_side(rng, names, types, keys):
    payload, other = rng.choice(PAYLOADS), rng.choice(PAYLOADS)
    rows = [[*map(literal, key, types), literal(rng.choice([None, 0, 1, 2, 3]), "int"), rng.choice(payload),
             rng.choice(other)] for key in keys]
    rows += rng.sample(rows, 3)
    columns = [*names, "v", "p", rng.choice(["w", "w", "_unskew_salt", "p2"])]
    order = rng.sample(range(len(columns)), len(columns))
    values = " UNION ALL ".join("SELECT inline(array(" + ", ".join(f"struct({', '.join(row)})" for row in part) + "))"
                                for part in (rows[::2], rows[1::2]))
    return "SELECT " + ", ".join(f"col{i + 1} AS {quoted(columns[i])}" for i in order) + f" FROM ({values})", columns


def draw_plan(rng):
    while True:
        strategy = rng.choice(["salt"] * 4 + ["salt_2d", "isolate_broadcast"] * 2 + ["handle_nulls", "distinct_keys"])
        drawn = rng.choice(JOIN_TYPES + ["full_outer"]), strategy, rng.choice(["left", "right"])
        condition = rng.choice(CONDITIONS) if rng.random() < 0.5 else None
        # A caller's own `on` may hold a condition of which the spec knows nothing.
        hides_condition = rng.random() < 0.3
        if is_planned(*drawn, "condition" if condition and not hides_condition else "number"):
            return *drawn, condition, hides_condition


def draw(seed):
    rng = random.Random(seed)
    join_type, strategy, hot_side, condition, hides_condition = draw_plan(rng)
    kinds = [rng.choice(KEYS) for _ in range(rng.choice([1, 1, 2]))]
    names = [rng.sample(NAMES, len(kinds))] * 2
    if rng.random() < 0.25:
        names[1] = rng.sample(NAMES, len(kinds))
    null_safe = [strategy != "handle_nulls" and rng.random() < 0.15 for _ in kinds]
    domain = [[rng.choice(values + [None]) for _, _, values in kinds] for _ in range(7)]
    is_typed = rng.random() < 0.7
    spec = {"join_type": join_type, "strategy": strategy, "partitions": 3, "target_rows": 10, "keys": [
        {"name": names[0][i], **({"type": kind[0]} if is_typed else {}),
         **({"null_safe": True} if null_safe[i] else {}),
         **({"right_name": names[1][i]} if names[0] != names[1] else {})} for i, kind in enumerate(kinds)]}
    queries, counts = [], {}
    for side, side_names in zip(("left", "right"), names):
        present = rng.sample(domain, 5)
        keys = present + rng.choices(present[:2], k=10 if side == hot_side or strategy == "salt_2d" else 2)
        query, columns = draw_side(rng, side_names, [rng.choice(kind[1]) for kind in kinds], keys)
        queries.append(query)
        spec[side] = {"table": f"{side}_table", "alias": side[0], "row_id": rng.choice([None, None, ["v"]]),
                      "tasks": rng.choice([None, 64, 64]), "rows": rng.choice([None, 1000])}
        if "_unskew_salt" in columns:  # SQL cannot look for a free name by itself
            spec[side]["columns"] = [{"name": name, "type": kind[0]} for name, kind in zip(side_names, kinds)] + [
                {"name": name, "type": "int"} for name in columns[-3:]]
        if side == hot_side or strategy == "salt_2d":
            # Stale: drawn with no regard to the rows.
            listed = {str(key).replace("-0.0", "0.0"): key for key in rng.sample(domain, 4) + present[:1]}.values()
            counts[side] = {"keys": [{"name": name, "type": kind[0]} for name, kind in zip(side_names, kinds)],
                            "head": [{"key": key, "rows": rng.choice([20, 35])} for key in listed]}
            if not is_typed:
                counts[side] = [{**dict(zip(side_names, hot["key"])), "count": hot["rows"]}
                                for hot in counts[side]["head"]]
    if condition and not hides_condition:
        spec["condition"] = condition.format(l="l", r="r")
    terms = [f"{{l}}.{quoted(a)} {'<=>' if safe else '='} {{r}}.{quoted(b)}" for a, b, safe in zip(*names, null_safe)]
    is_expression = condition or any(null_safe) or names[0] != names[1]
    on = " AND ".join(terms + [f"({condition})"] * bool(condition)) if is_expression else None
    passes_on = bool(condition and hides_condition) or rng.random() < 0.3
    languages = ("pyspark", "scala") if condition and hides_condition else ("pyspark", "scala", "sql")
    settings = {"spark.sql.ansi.enabled": rng.random() < 0.5, "spark.sql.adaptive.enabled": rng.random() < 0.2,
                "spark.sql.caseSensitive": rng.random() < 0.3, "spark.sql.shuffle.partitions": 3}
    return Join(Case(f"seed{seed}", spec, {}, counts, languages=languages), queries, on,
                rng.choice([["r", "l"], ["a", "b c"], ["l", "r"]]), passes_on, settings)


JOINS = [draw(seed) for seed in SEEDS]


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    return Runner(tmp_path_factory.mktemp("differential"), [join.case for join in JOINS])


def with_references(joined, join, sides):
    """The result, and its columns again as a caller may name them."""
    names = [[key["name"] for key in join.case.spec["keys"]],
             [key.get("right_name", key["name"]) for key in join.case.spec["keys"]]]
    references = []
    for side in range(1 if join.case.spec["join_type"] in ("left_semi", "left_anti") else 2):
        references += [F.col(quoted(join.aliases[side]) + ".*"), sides[side]["v"], sides[side][quoted(names[side][0])]]
    return joined.select("*", *references)


@pytest.mark.parametrize("join", JOINS, ids=lambda join: join.case.name)
def test_no_row_differs(spark, runner, join):
    interpret(spark)
    for name, value in join.settings.items():
        spark.conf.set(name, value)
    spec, sides = join.case.spec, []
    for side, query, alias in zip(("left", "right"), join.queries, join.aliases):
        spark.sql(query).createOrReplaceTempView(f"{side}_table")
        sides.append(spark.table(f"{side}_table").alias(alias))
    left, right = map(quoted, join.aliases)
    on = F.expr(join.on.format(l=left, r=right)) if join.on else [key["name"] for key in spec["keys"]]
    plain = sides[0].join(sides[1], on, spec["join_type"])
    expected = result(with_references(plain, join, sides))
    for language in join.case.languages:
        planned = runner.run(spark, join.case, language, sides + [on, spec["join_type"]] * join.passes_on)
        if language == "sql":
            assert result(planned) == result(plain), (language, spec)
        else:
            assert result(with_references(planned, join, sides)) == expected, (language, spec)
