"""Small, awkward tables, and the plans that are tried on them."""
import itertools
import os
from dataclasses import dataclass, field

JOIN_TYPES = ["inner", "left_outer", "right_outer", "full_outer", "left_semi", "left_anti"]
AWKWARD = ["it's", 'say """hi"""', "back\\slash\\u0041\\", "${spark.app.name}", "${env:HOME}$", "a.b`c", "", " ",
           "line\nbreak\r\t\x00\x1a", "é漢😀", "007", "7", "null", "%_\\%", "*/ -- {x}"]
ODD_NAME = "k.e`y ${spark.app.name} 'é\"\\"
EVERY_TYPE = {
    "boolean": (True, False), "tinyint": (-128, 1), "smallint": (-300, 1), "int": (-2**31, 1), "bigint": (-2**63, 1),
    "float": (0.1, "NaN"), "double": ("-Infinity", 1e-300), "decimal(10,2)": ("-1.50", "0.00"),
    "decimal(30,4)": ("12345678901234567890.1234", "0.0000"), "binary": ("AP8=", ""), "string": ("007", "7"),
    "date": ("2024-02-29", "1969-12-31"), "timestamp": ("2024-03-31T01:30:00.25Z", "1969-12-31T23:59:59Z"),
    "timestamp_ntz": ("2024-03-31T02:30:00", "1970-01-01T00:00:00"),
}


@dataclass
class Table:
    columns: dict
    rows: list

    def side(self, name, **more):
        return {"table": name, "columns": [{"name": n, "type": t} for n, t in self.columns.items()], **more}


@dataclass
class Case:
    name: str
    spec: dict
    tables: dict
    counts: dict
    spread: list = field(default_factory=list)  # keys whose rows must end in several partitions
    salts_url: str = None
    languages: tuple = ("pyspark", "scala", "sql")


def head(keys, listed):
    return {"keys": [{"name": key["name"], "type": key["type"]} for key in keys],
            "head": [{"key": key, "rows": rows} for key, rows in listed]}


@dataclass
class Shape:
    """The keys of a join, and which of their values play which part."""
    keys: list
    hot: list  # many rows on the hot side, two on the other
    lonely: object  # listed; only the hot side has it
    gone: object  # listed; only the other side still has it
    vanished: object  # listed; nobody has it
    cold: list
    nulls: list
    condition: str = None
    row_id: bool = True
    right_type: str = None


def key(name, type_name, **more):
    return {"name": name, "type": type_name, **more}


NUMBERS = dict(hot=[1, -2], lonely=3, gone=4, vanished=5, cold=[0, 7, 8, 9], nulls=[None])
SHAPES = {
    "number": Shape([key("k", "bigint")], **NUMBERS, right_type="int"),
    "awkward": Shape([key(ODD_NAME, "string")], AWKWARD, "x", "y", "z", ["a", "b", "c", "d"], [None], row_id=False),
    "composite": Shape([key("k", "string"), key("select", "int")], [["a", 1], ["a", 2]], ["b", 1], ["b", 2], ["c", 1],
                       [["a", 3], ["a_1", 1], ["d", 1], ["e", 1]], [["a", None], [None, None]], row_id=False),
    "null_safe": Shape([key("k", "bigint", right_name="other k", null_safe=True), key("day", "date")],
                       [[1, "2024-01-01"], [None, "2024-01-01"]], [3, "2024-01-01"], [4, "2024-01-01"],
                       [5, "2024-01-01"], [[i, "2024-01-01"] for i in (0, 7, 8, 9)], [[1, None]]),
    "condition": Shape([key("k", "bigint")], **NUMBERS, condition="payments.v < merchants.v -- it's a remark"),
}


def join_table(shape, side, keys):
    """Every row has a twin or a NULL now and then, and both sides have columns named like the helpers."""
    names = {k.get("right_name", k["name"]) if side == "right" else k["name"]: k["type"] for k in shape.keys}
    if side == "right" and shape.right_type:
        names = dict.fromkeys(names, shape.right_type)
    columns = {f"{side}.id": "int", **names, "v": "int", "UNSKEW_SALT": "string", "_unskew_salt": "int"}
    rows = [[None if i % 11 == 10 else i, *(k if len(names) > 1 else [k]), None if i % 13 == 12 else i * 7 % 5, side, 0]
            for i, k in enumerate(keys)]
    columns["attributes"] = "map<string,int>"
    rows = [row + [{"a": 1}] for row in rows]
    return Table(columns, rows + rows[::4])


def join_case(join_type, strategy, hot_side, shape_name, stale="stale"):
    shape = SHAPES[shape_name]
    other_side = "left" if hot_side == "right" else "right"
    keys = {hot_side: (shape.hot + shape.nulls) * 12 + [shape.lonely] * 5 + shape.cold[:3],
            other_side: (shape.hot + shape.nulls + [shape.gone]) * 2 + shape.cold[1:]}
    tables = {side: join_table(shape, side, keys[side]) for side in ("left", "right")}
    listed = [(k, 30) for k in shape.hot + shape.nulls + [shape.lonely, shape.gone, shape.vanished]]
    counts = {hot_side: head(shape.keys, listed if stale == "stale" else [])}
    if strategy == "salt_2d":
        counts[other_side] = head(shape.keys, [(k, 15) for k, _ in listed[1:] if stale == "stale"])
    spec = {"join_type": join_type, "strategy": strategy, "partitions": 4, "target_rows": 10, "keys": shape.keys,
            "condition": shape.condition}
    for side, name in ("left", "payments"), ("right", "merchants"):
        spec[side] = tables[side].side(name, row_id=[f"{side}.id"] if shape.row_id else None)
    spreads = strategy == "salt" and join_type == "inner" and stale == "stale" and shape_name in ("number", "awkward")
    return Case(f"{join_type}-{strategy}-{hot_side}-{shape_name}-{stale}", spec, tables, counts,
                shape.hot if spreads else [])


def is_planned(join_type, strategy, hot_side, shape_name):
    filters, has_condition = join_type in ("left_semi", "left_anti"), shape_name == "condition"
    if strategy == "distinct_keys":
        return filters and not has_condition and hot_side == "right"
    if strategy == "salt_2d":
        return hot_side == "left" and (has_condition or not filters)
    if strategy == "handle_nulls":
        return hot_side == "left"
    if strategy == "isolate_broadcast" and has_condition:
        keeps_other = {"left": ["right_outer", "full_outer"], "right": JOIN_TYPES[1:2] + JOIN_TYPES[3:]}
        return join_type not in keeps_other[hot_side]
    return True


def join_cases():
    """Every join type, strategy and hot side, with the shapes in rotation; UNSKEW_ALL_CASES=1 gives each all shapes."""
    strategies = ["salt", "salt_2d", "isolate_broadcast", "handle_nulls", "distinct_keys"]
    rotation = itertools.cycle(["awkward", "composite", "null_safe", "number"])
    for join_type in JOIN_TYPES:
        for combination in itertools.product([join_type], strategies, ["left", "right"]):
            planned = [name for name in SHAPES if is_planned(*combination, name)]
            chosen = [next(rotation)] if "number" in planned else []
            if combination[1:] in (("salt", "right"), ("salt_2d", "left")) or join_type == "inner":
                chosen.append("condition")
            for shape_name in planned:
                if shape_name in chosen or os.environ.get("UNSKEW_ALL_CASES"):
                    yield join_case(*combination, shape_name)
    for strategy in strategies[:3] + ["none"]:
        yield join_case("full_outer", strategy, "left", "number", stale="empty")


def every_type_case():
    keys = [key(f"k{i}", type_name) for i, type_name in enumerate(EVERY_TYPE)]
    first, second = map(list, zip(*EVERY_TYPE.values()))
    shape = Shape(keys, [first, second], first, first, first, [], [])
    tables = {"left": join_table(shape, "left", shape.hot * 12), "right": join_table(shape, "right", shape.hot)}
    spec = {"strategy": "salt", "partitions": 4, "target_rows": 10, "keys": keys,
            "left": tables["left"].side("payments", row_id=["left.id"]), "right": tables["right"].side("merchants")}
    return Case("every_key_type", spec, tables, {"left": head(keys, [(first, 30), (second, 30)])}, [first, second])


def many_keys_case():
    """More salts than one JVM method or string constant holds."""
    case = join_case("inner", "salt", "left", "awkward")
    case.name = "many_keys"
    case.counts["left"]["head"] += [{"key": f"key {i}", "rows": 30} for i in range(1500)]
    return case


def unstated_type_case():
    """Spark compares text with a number as a number, so "007" and "7" are one key, whatever the counts suggest."""
    tables = {"left": Table({"id": "int", "k": "string"}, list(enumerate(["007"] * 9 + ["7"]))),
              "right": Table({"k": "int"}, [[7]])}
    spec = {"strategy": "salt", "partitions": 4, "target_rows": 3, "keys": [{"name": "k"}],
            "left": {"table": "payments"}, "right": {"table": "merchants"}}
    return Case("unstated_type", spec, tables, {"left": [{"key": "007", "rows": 9}]})


def sales_table():
    columns = {"id": "int", ODD_NAME: "string", "n": "int", "price": "decimal(10,2)", "big": "decimal(18,3)",
               "x": "double", "unskew_salt": "int"}
    keys = ["hot", "it's", None] * 32 + ["a", "a", "b"]
    rows = [[i, k, None if i % 5 == 0 else i % 7 - 2, "0.01" if i < 3 else "0", f"{i * 37 % 11}.001", i / 4, 1]
            for i, k in enumerate(keys)]
    return Table(columns, rows + [[100 + i, "all NULL", None, None, None, None, 1] for i in range(9)])


def one_sided_case(name, strategy, **fields):
    table, keys = sales_table(), [key(ODD_NAME, "string")]
    spec = {"strategy": strategy, "partitions": 4, "target_rows": 10, "keys": keys,
            "left": table.side("payments", row_id=["id"]), **fields}
    listed = [(k, 30) for k in ["hot", "it's", None, "all NULL", "vanished"]]
    return Case(name, spec, {"left": table}, {"left": head(keys, listed)})


def aggregates(*pairs):
    return [{"function": function, "column": column, "as": f"{function}.{column}"} for function, column in pairs]


def one_sided_cases():
    simple = aggregates(("count", None), ("count", "n"), ("min", "x"), ("max", "n"),
                        *itertools.product(["sum", "avg"], ["n", "price", "big", "x"]))
    distinct = aggregates(("collect_set", "big"), ("count_distinct", "n"), ("sum", "n"))
    yield one_sided_case("aggregate", "two_stage_aggregate", operation="aggregate", aggregates=simple)
    yield one_sided_case("aggregate-distinct", "two_stage_aggregate", operation="aggregate", aggregates=distinct)
    yield one_sided_case("aggregate-none", "none", operation="aggregate", aggregates=distinct)
    yield one_sided_case("window", "rewrite_window", operation="window", aggregates=simple + distinct[:1])
    for function in "row_number", "rank", "dense_rank":
        order = [{"column": "n", "descending": function != "rank"}] + [{"column": "id"}] * (function == "row_number")
        yield one_sided_case(f"top-{function}", "rewrite_window", operation="window",
                             top={"function": function, "order_by": order, "limit": 3, "as": "the.rank"})


def in_turns(cases):
    """One language each, unless all cases are asked for: the differential test runs every join in all three."""
    for turn, case in enumerate(cases):
        if not case.spread and not os.environ.get("UNSKEW_ALL_CASES"):
            case.languages = (case.languages[turn % len(case.languages)],)
        yield case


CASES = [*in_turns(join_cases()), every_type_case(), many_keys_case(), unstated_type_case(),
         *one_sided_cases()]
