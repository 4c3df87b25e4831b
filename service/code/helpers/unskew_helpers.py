# The helpers of unskew's generated plans. They hold nothing of any one plan, so several can share them.
import contextlib
import functools
import io
import json
import math
import operator
import os
import re
import urllib.request
import warnings
from typing import Any, Dict, List, Optional, Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.utils import AnalysisException

LEFT, RIGHT = 0, 1


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def all_of(terms: List[Column]) -> Column:
    return functools.reduce(operator.and_, terms)


def no_rows(rows: DataFrame) -> DataFrame:
    return rows.where(F.lit(False))


def kind_of(how: str) -> str:
    """One name for all spellings of a join type."""
    return re.sub("outer|^left(?=semi|anti)", "", how.lower().replace("_", "")) or "full"


def type_of(rows: DataFrame, column: Column) -> str:
    """The column's type, with one name for all whole numbers and one for all plain text."""
    name = re.sub(r"^(var)?char\(\d+\)$", "string", rows.select(column).dtypes[0][1])
    return "bigint" if name in ("tinyint", "smallint", "int") else name


def plan_words(rows: DataFrame) -> List[str]:
    """What Spark would run, without the ids and the order that differ between equal plans."""
    with contextlib.redirect_stdout(io.StringIO()) as text:
        rows.explain()
    return sorted(re.findall("[A-Za-z]+", text.getvalue()))


def current_salts(plan: Dict[str, Any]) -> Dict[str, Any]:
    """The plan with today's salts, or as it is if the service cannot give them."""
    try:
        request = urllib.request.Request(plan["url"])
        if os.environ.get("UNSKEW_TOKEN"):
            request.add_unredirected_header("Authorization", "Bearer " + os.environ["UNSKEW_TOKEN"].strip())
        with urllib.request.urlopen(request, timeout=10) as response:
            served = json.load(response)
        if served["signature"] != plan["signature"]:
            raise ValueError("the plan now needs other code")
        return {**plan, "partitions": served["partitions"], "hot_keys": served["hot_keys"]}
    except Exception as error:
        warnings.warn(f"unskew: falling back on the embedded salts: {error}")
        return plan


class Steps:
    """What any plan does with hot keys. Steps only add columns, so the caller's own columns and aliases stay valid."""

    def __init__(self, plan: Dict[str, Any], *inputs: DataFrame) -> None:
        self.plan, self.inputs, self.spark = plan, list(inputs), inputs[0].sparkSession
        self.prefix = "_unskew_"
        while any(name.lower().startswith(self.prefix) for rows in inputs for name in rows.columns):
            self.prefix += "_"
        self.salt_name = self.prefix + "salt"
        self.keys = [[F.col(quoted(key["names"][side])) for key in plan["keys"]] for side in range(len(inputs))]
        self.types: List[str] = []

    def without_helpers(self, rows: DataFrame) -> DataFrame:
        return rows.drop(*[name for name in rows.columns if name.startswith(self.prefix)])

    def key_hash(self, key: List[Column]) -> Column:
        """Spark pads char(n) columns to join them, so a join looks text up without its trailing spaces."""
        trims = [len(self.inputs) > 1 and name == "string" for name in self.types]
        key = [(F.rtrim(part) if trim else part).cast(name) for part, trim, name in zip(key, trims, self.types)]
        return F.xxhash64(*key, *[part.isNull() for part in key])

    def check_partitions(self) -> None:
        with contextlib.suppress(Exception):  # Serverless Spark hides its settings.
            setting = self.spark.conf.get
            actual = setting("spark.sql.shuffle.partitions")
            if setting("spark.sql.adaptive.enabled") == "true":
                actual = setting("spark.sql.adaptive.coalescePartitions.initialPartitionNum", None) or actual
            if actual != str(self.plan["partitions"]):
                warnings.warn(f"unskew: planned for {self.plan['partitions']} shuffle partitions, "
                              f"but running with {actual}")

    @functools.cached_property
    def hot_keys(self) -> DataFrame:
        """The hot keys, read in the columns' own types. Of two that are then equal, one counts."""
        self.check_partitions()
        schema = "array<struct<key_text: array<string>, left_pieces: int, right_pieces: int, salts: array<int>>>"
        listed = F.explode(F.from_json(F.lit(json.dumps(self.plan["hot_keys"])), schema)).alias("listed")
        key = [F.unbase64(F.col("key_text")[i]) if name == planned["type"] == "binary"
               else F.expr(f"try_cast(key_text[{i}] AS {name})")
               for i, (name, planned) in enumerate(zip(self.types, self.plan["keys"]))]
        table = self.spark.range(1, numPartitions=1).select(listed).select("listed.*").coalesce(1)
        hot = F.max(F.expr("""struct(salts _unskew_salts,
          transform(sequence(0, left_pieces - 1), i -> slice(salts, i * right_pieces + 1, right_pieces))
            _unskew_lines_0,
          transform(sequence(0, right_pieces - 1), j -> filter(salts, (s, i) -> i % right_pieces = j))
            _unskew_lines_1)"""))
        table = table.groupBy(self.key_hash(key).alias(self.prefix + "hash")).agg(hot.alias(self.prefix + "hot"))
        return F.broadcast(table)

    def look_up(self, rows: DataFrame, side: int, how: str = "left") -> DataFrame:
        name = self.prefix + "hash"
        return rows.join(self.hot_keys, self.key_hash(self.keys[side]) == F.col(name), how).drop(name)

    def hot(self, field: str) -> Column:
        """Of a row that was looked up; NULL if its key is not hot."""
        return F.col(self.prefix + "hot")["_unskew_" + field]

    def pick(self, choices: Column, row_id: Optional[List[str]], if_cold: Column) -> Column:
        """By the row id, or else by the task that holds the row. A retry picks the same, in any order of rows."""
        number = F.xxhash64(*map(quoted, row_id)) if row_id else F.spark_partition_id()
        return F.when(choices.isNull(), if_cold).otherwise(choices[F.abs(number % F.size(choices)).cast("int")])

    def deal(self, rows: DataFrame, side: int) -> DataFrame:
        """Into a whole number of tasks for each piece of the most finely cut key."""
        field = ("left_pieces", "right_pieces")[side]
        pieces = max((hot.get(field) or len(hot["salts"]) for hot in self.plan["hot_keys"]), default=1)
        return rows.repartition(pieces * math.ceil(self.plan["partitions"] / pieces)) if pieces > 1 else rows

    def salt(self, rows: DataFrame, side: int, row_id: Optional[List[str]] = None) -> DataFrame:
        salt = self.pick(self.hot("salts"), row_id, F.lit(0))
        return self.look_up(rows, side).select("*", salt.alias(self.salt_name)).drop(self.prefix + "hot")


class Groups(Steps):
    """An aggregate or a window. `exact` names the columns whose equal values must fall into one piece."""

    def __init__(self, plan: Dict[str, Any], rows: DataFrame, exact: Sequence[str] = ()) -> None:
        super().__init__(plan, rows)
        if rows.isStreaming:
            raise ValueError("unskew: a stream's state would hold salts that a refresh changes; use the plain query")
        self.types = [type_of(rows, key) for key in self.keys[LEFT]]
        if any("collate" in name for name in self.types + [type_of(rows, F.col(quoted(name))) for name in exact]):
            warnings.warn("unskew: ignoring the hot keys, since collated text has several spellings of one value")
            self.plan = {**plan, "hot_keys": []}

    def attach(self, rows: DataFrame, totals: DataFrame) -> DataFrame:
        """Null-safe, because a window keeps NULL keys together."""
        names = [f"{self.prefix}key_{i}" for i in range(len(self.types))]
        totals = totals.toDF(*names, *totals.columns[len(names):])
        on = [key.eqNullSafe(F.col(name)) for key, name in zip(self.keys[LEFT], names)]
        return rows.join(totals, on).drop(*names)


class Join(Steps):
    """A join. Its steps may run only if `fits`; otherwise `plain()` is the answer."""

    def __init__(self, plan: Dict[str, Any], left: DataFrame, right: DataFrame, on: Any, how: Optional[str],
                 left_keys: Optional[List[Column]], right_keys: Optional[List[Column]]) -> None:
        super().__init__(plan, left, right)
        if left.isStreaming and right.isStreaming:
            raise ValueError("unskew: a join of two streams keeps salts in its state, and would lose matches when "
                             "they change; use the plain join")
        self.how = how or plan["join_types"][0]
        self.kind = kind_of(self.how)
        self.filters_left = self.kind in ("semi", "anti")
        self.aliased = [rows.alias(alias) for rows, alias in zip(self.inputs, plan["aliases"])]
        if on is None and plan["on_names"]:
            on = [key["names"][LEFT] for key in plan["keys"]]
        terms = [] if on is None else list(on) if isinstance(on, (list, tuple)) else [on]
        self.names = terms if terms and isinstance(terms[0], str) else []
        self.is_own = bool(terms) and not self.names
        if self.is_own:
            self.on = all_of(terms)
        elif self.names:
            self.on = all_of([self.of(LEFT, name) == self.of(RIGHT, name) for name in self.names])
        else:
            self.on = all_of([self.equal(*self.key_columns()), F.expr(plan["condition"] or "true")])
        self.is_using = bool(self.names) and (not plan["unions"] or self.filters_left)
        self.sides = self.inputs if self.is_own or self.is_using else self.aliased
        self.are_columns = False
        try:
            reason = self.misfit([left_keys, right_keys], is_stated=on is None)
        except AnalysisException as error:
            reason = f"its keys cannot be told from the other columns: {str(error).splitlines()[0]}"
        self.fits = not reason
        if reason:
            warnings.warn(f"unskew: running the plain join, because {reason}")

    def of(self, side: int, name: str) -> Column:
        if self.is_own:
            return self.inputs[side][quoted(name)]
        return F.col(quoted(self.plan["aliases"][side]) + "." + quoted(name))

    def key_columns(self) -> List[List[Column]]:
        return [[self.of(side, key["names"][side]) for key in self.plan["keys"]] for side in (LEFT, RIGHT)]

    def equal(self, left: List[Column], right: List[Column]) -> Column:
        return all_of([a.eqNullSafe(b) if key["null_safe"] else a == b
                       for a, b, key in zip(left, right, self.plan["keys"])])

    def typed(self, sides: List[List[Column]], casts: List[bool]) -> List[List[Column]]:
        return [[part.cast(key["type"]) if cast else part for part, key, cast in zip(side, self.plan["keys"], casts)]
                for side in sides]

    def implies(self, keys: List[List[Column]]) -> bool:
        """Whether rows that join have equal keys: if so, Spark drops that equality when it is added to `on`."""
        left, right = self.inputs if self.is_own else self.aliased
        equal = self.equal(*keys)
        has_keys = not {"CartesianProduct", "BroadcastNestedLoopJoin"} & set(plan_words(left.join(right, equal)))
        return has_keys and plan_words(left.join(right, self.on)) == plan_words(left.join(right, self.on & equal))

    def misfit(self, given: List[Optional[List[Column]]], is_stated: bool) -> Optional[str]:
        """Why the steps could change this join's rows. If they cannot, it settles how keys are looked up."""
        keys = self.plan["keys"]
        if self.kind not in map(kind_of, self.plan["join_types"]):
            return f"the plan is not for the join type {self.how}"
        if self.plan["needs_batch"] and any(rows.isStreaming for rows in self.inputs):
            return "a stream cannot tell which copied rows have no match"
        if any(own and (not self.is_own or len(own) != len(keys)) for own in given):
            return f"left_keys and right_keys need a Column as `on`, and {len(keys)} items each"
        in_join = [own or columns for own, columns in zip(given, self.key_columns() if not all(given) else given)]
        self.keys = [own or columns for own, columns in zip(given, self.keys)]
        types = [[type_of(rows, key) for key in columns] for rows, columns in zip(self.inputs, self.keys)]
        if any(re.search("<|void", name) for name in types[LEFT]):
            return f"keys of the types {types[LEFT]} cannot be looked up"
        casts = [a != b or "collate" in a for a, b in zip(*types)]
        is_named = all(key["names"][LEFT] == key["names"][RIGHT] and key["names"][LEFT] in self.names for key in keys)
        is_evident = (is_stated or is_named) and not any(casts)
        for cast in casts, [True] * len(keys):
            if is_evident or self.implies(self.typed(in_join, cast)):
                self.are_columns = not any(cast) and not any(given)
                self.keys = self.typed(self.keys, cast)
                self.types = [type_of(self.inputs[LEFT], key) for key in self.keys[LEFT]]
                return None
        return (f"it is not known to join {[key['names'][LEFT] for key in keys]} as they are, or cast to the plan's "
                f"types {[key['type'] for key in keys]}; pass other expressions as left_keys and right_keys")

    def plain(self) -> DataFrame:
        left, right = self.inputs
        if self.names or self.is_own:
            return left.join(right, self.names or self.on, self.how)
        return self.finish(self.aliased[LEFT].join(self.aliased[RIGHT], self.on, self.how))

    @functools.cached_property
    def unread(self) -> List[List[str]]:
        """Each side's columns that `on` does not read: those that it does not name, if it resolves without them."""
        text = " ".join(self.names) or repr(self.on).replace("``", "`")
        unread = [[name for name in rows.columns if not re.search(rf"(?i)\*|(?<!\w){re.escape(name)}(?!\w)", text)]
                  for rows in self.inputs]
        try:
            self.join(*[rows.drop(*names) for rows, names in zip(self.sides, unread)]).schema
        except AnalysisException:
            return [[], []]
        return unread

    def reads_only_keys(self, side: int) -> bool:
        read = set(self.inputs[side].columns) - set(self.unread[side])
        return self.are_columns and {name.lower() for name in read} <= {
            key["names"][side].lower() for key in self.plan["keys"]}

    def mark(self, side: int) -> Column:
        """Equal only for rows that `on` cannot tell apart. As text, Ann and ANN or -0.0 and 0.0 stay different."""
        names = [name for name in self.inputs[side].columns if name not in self.unread[side]]
        is_ambiguous = len({name.lower() for name in names}) < len(names)
        exact = {"ignoreNullFields": "false", "timestampFormat": "yyyy-MM-dd HH:mm:ss.SSSSSSXXXXX",
                 "timestampNTZFormat": "yyyy-MM-dd HH:mm:ss.SSSSSS"}
        return F.sha2(F.to_json(F.struct(*(["*"] if is_ambiguous else map(quoted, names))), exact), 256)

    def has_key(self, side: int) -> Column:
        return all_of([part.isNotNull() for part, key in zip(self.keys[side], self.plan["keys"])
                       if not key["null_safe"]])

    def distinct_keys(self, rows: DataFrame, side: int) -> DataFrame:
        rows = rows.drop(*self.unread[side])
        if self.reads_only_keys(side):
            return rows.distinct()
        name = self.prefix + "distinct"
        return rows.select("*", self.mark(side).alias(name)).dropDuplicates([name]).drop(name)

    def broadcast_keys(self, keys: DataFrame, side: int) -> DataFrame:
        """The distinct hot keys of a side are few, unless `on` reads more of it."""
        return F.broadcast(keys) if self.reads_only_keys(side) else keys

    def copies(self, rows: DataFrame, side: int, salts: Column, marked: bool) -> DataFrame:
        """A row for each salt. Marks are for rows with several copies, or for all where the marks decide the result."""
        line, mark = self.prefix + "line", f"{self.prefix}mark_{side}"
        added = [salts.alias(line)]
        if marked:
            needs_mark = F.lit(True) if self.filters_left else F.size(salts) > 1
            added.append(F.when(needs_mark, self.mark(side)).alias(mark))
        numbered = F.posexplode(line).alias(f"{self.prefix}copy_{side}", self.salt_name)
        return self.look_up(rows, side).select("*", *added).select("*", numbered).drop(self.prefix + "hot", line)

    def copy(self, rows: DataFrame, side: int, marked: bool = False) -> DataFrame:
        return self.copies(rows, side, F.coalesce(self.hot("salts"), F.array(F.lit(0))), marked)

    def grid(self, rows: DataFrame, side: int, row_id: Optional[List[str]] = None, marked: bool = False) -> DataFrame:
        return self.copies(rows, side, self.pick(self.hot(f"lines_{side}"), row_id, F.array(F.lit(0))), marked)

    def join(self, left: DataFrame, right: DataFrame, how: Optional[str] = None) -> DataFrame:
        salted = [self.salt_name] if self.salt_name in left.columns else []
        if self.is_using:
            return left.join(right, self.names + salted, how or self.how)
        return left.join(right, all_of([self.on] + [left[name] == right[name] for name in salted]), how or self.how)

    def pad(self, rows: DataFrame, side: int) -> DataFrame:
        other = no_rows(self.sides[1 - side])
        return self.join(rows, other) if side == LEFT else self.join(other, rows)

    def matches(self, copies: DataFrame, other: DataFrame, side: int) -> DataFrame:
        """The marks of the copied rows that join some row."""
        mark, other_side = F.col(f"{self.prefix}mark_{side}"), 1 - side
        if not self.filters_left:
            copies, other = copies.where(mark.isNotNull()), other.where(F.col(self.salt_name) != 0)
            if self.reads_only_keys(other_side):
                copies = copies.where(F.col(f"{self.prefix}copy_{side}") == 0).drop(self.salt_name)
                hot_rows = self.look_up(self.sides[other_side], other_side, "left_semi")
                other = F.broadcast(self.distinct_keys(hot_rows, other_side))
        return self.join(copies, other, "left_semi").select(mark.alias(self.prefix + "matched"))

    def join_copies(self, left: DataFrame, right: DataFrame, matched: Dict[int, DataFrame]) -> DataFrame:
        """Of a row's unmatched copies only the first is kept, and only if no other copy has a match."""
        sides, lone = [left, right], []
        for side in matched:
            present = f"{self.prefix}present_{1 - side}"
            sides[1 - side] = sides[1 - side].select("*", F.lit(True).alias(present))
            mark = F.when(F.col(present).isNull(), F.col(f"{self.prefix}mark_{side}"))
            lone.append(mark.alias(f"{self.prefix}lone_{side}"))
        joined = self.join(sides[LEFT], sides[RIGHT]).select("*", *lone)
        for side, marks in matched.items():
            mark, copy = F.col(f"{self.prefix}lone_{side}"), F.col(f"{self.prefix}copy_{side}")
            joined = joined.where(mark.isNull() | (copy == 0))
            joined = joined.join(F.broadcast(marks), mark == F.col(self.prefix + "matched"), "left_anti")
        return joined

    def keep(self, rows: DataFrame, marks: DataFrame, how: str) -> DataFrame:
        """The left rows whose mark is, or is not, among the marks."""
        rows = self.look_up(rows, LEFT).select("*", self.mark(LEFT).alias(self.prefix + "mark"))
        kept = rows.join(marks.distinct(), F.col(self.prefix + "mark") == F.col(self.prefix + "matched"), how)
        # A join on names moves its keys to the front.
        return self.join(kept, no_rows(self.sides[RIGHT]), "left_anti") if self.is_using else kept

    def finish(self, result: DataFrame) -> DataFrame:
        """A union takes its first branch's columns, so an empty one gives the caller's aliases back."""
        result, (left, right) = self.without_helpers(result), self.inputs
        keeps_columns = self.is_own or self.is_using
        if ".connect." in type(left).__module__ and (self.plan["unions"] or not keeps_columns):
            warnings.warn('unskew: Spark Connect cannot find left["x"] in this result, so name columns by alias')
        if keeps_columns:
            return result
        relabelled = no_rows(left.join(right, F.lit(False), self.how)).union(result)
        return self.as_join_on_names(result, relabelled) if self.names else relabelled

    def as_join_on_names(self, result: DataFrame, relabelled: DataFrame) -> DataFrame:
        plain = self.plain()
        with contextlib.suppress(AnalysisException):
            hidden = self.hide_keys(relabelled, plain.columns)
            if hidden is not None and hidden.columns == plain.columns:
                return hidden
        warnings.warn("unskew: this result has each key once, so name it without its side")
        keys = [self.merged(self.of(LEFT, name), self.of(RIGHT, name)) for name in self.names]
        result = result.select(*[key.alias(f"{self.prefix}key_{i}") for i, key in enumerate(keys)], "*")
        for name in self.names:
            result = result.drop(self.of(LEFT, name)).drop(self.of(RIGHT, name))
        return no_rows(plain).union(result)

    def merged(self, left: Column, right: Column) -> Column:
        return F.coalesce(left, right) if self.kind == "full" else right if self.kind == "right" else left

    def hide_keys(self, result: DataFrame, plain_names: List[str]) -> Optional[DataFrame]:
        """A join on names hides each side's own keys, where right["k"] still finds them. No other operator can, so
        two such joins with an empty table, which Spark optimises away, hide the left keys and then the right."""
        left, right = [[rows[quoted(name)] for name in self.names] for rows in self.inputs]
        if result.select(left[0]).sameSemantics(result.select(right[0])):
            return None
        empty = no_rows(self.spark.range(0).select(*[F.lit(None).alias(name) for name in self.names]))
        result = result.join(empty, self.names, "full").select(*right, "*").join(empty, self.names, "full")
        keys = [self.merged(a, b).alias(name) for a, b, name in zip(left, right, plain_names)]
        return result.drop(*self.names).select(*keys, "*")
