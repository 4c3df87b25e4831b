"""Random joins over two small tables, and salt tables to force on them.

Each row has a number `n`, from which all its key columns derive. 0 and 1 are hot in `big`, 6 occurs only in `big`,
7 only in `small`, 8 in neither, and some rows have NULL."""
import base64
import random

from plugin_support import LINE, cure_for, hot_key

NUMBERS = {"big": "CASE WHEN id % 5 < 2 THEN 0 WHEN id % 17 = 0 THEN NULL WHEN id % 5 = 2 THEN 1 ELSE id % 7 END",
           "small": "CASE WHEN id % 9 = 8 THEN NULL WHEN id % 9 = 6 THEN 7 ELSE id % 9 END"}
ROWS = {"big": 300, "small": 27}
COLUMNS = """id, n AS i, bigint(n) AS b, elt(n + 1, '', 'é', 'k2', 'k3', 'k4', 'k5', 'k6', 'k7') AS s,
    CASE n WHEN 0 THEN IF(id % 2 = 0, 0D, double('-0.0')) WHEN 1 THEN double('NaN') ELSE n END AS f,
    CAST(n AS decimal(9, 2)) AS narrow, CAST(n AS decimal(30, 2)) AS wide, date_from_unix_date(n) AS day,
    timestamp_micros(n) AS at, binary(string(n)) AS bytes, IF(id % 13 = 0, NULL, id % 4) AS x,
    IF(id % 3 = 0, 0D, double('-0.0')) AS zero, elt(int(id % 2) + 1, 'Ann', 'ANN') AS name, map(id % 2, 'm') AS m"""
CARRIED = "id, i, b, s, f, narrow, wide, day, at, bytes, x, zero, name"

# A value of each type for each `n`, as the protocol writes it.
TEXTS = {
    "int": str, "bigint": str, "date": str, "timestamp": str,
    "string": lambda n: ["", "é"][n] if n < 2 else f"k{n}",
    "double": lambda n: "NaN" if n == 1 else f"{n}.0",
    "decimal": lambda n: f"{n}.00",
    "binary": lambda n: base64.b64encode(str(n).encode()).decode(),
    "boolean": lambda n: "false",
}

KEYS = [("l.i", "r.i"), ("l.b", "r.b"), ("l.i", "r.b"), ("l.s", "r.s"), ("l.f", "r.f"), ("l.narrow", "r.narrow"),
        ("l.narrow", "r.wide"), ("l.day", "r.day"), ("l.at", "r.at"), ("l.bytes", "r.bytes"), ("string(l.i)", "r.b"),
        ("lower(trim(l.s))", "lower(r.s)"), ("coalesce(l.b, 0)", "r.b"), ("nullif(l.i, 1)", "r.i")]
EXTRAS = [None] * 6 + ["l.x > 1", "r.x < 2", "l.x = 0 AND r.x > 0", "l.id % 7 > r.x + 3", "l.id < r.id",
                       "(l.x > 2 OR r.name = 'Ann')", "length(string(l.zero)) < length(string(r.zero))"]
INPUTS = ["SELECT * FROM {t}"] * 4 + [
    "SELECT * FROM stored_{t}",
    "SELECT * FROM stored_{t} WHERE id % 11 > 0",
    "SELECT * FROM {t} WHERE i IS DISTINCT FROM 1",
    "SELECT * FROM {t} WHERE id IN (2, 4, 5, 6, 17)",
    "SELECT /*+ REPARTITION(3) */ * FROM {t}",
    "SELECT /*+ REPARTITION(3) */ * FROM {t}",
    "SELECT /*+ REPARTITION(i) */ * FROM {t}",
    "SELECT * FROM cached_{t}",
    f"SELECT {CARRIED}, map(1, count(*)) AS m FROM {{t}} GROUP BY ALL",
    "SELECT * FROM {t} UNION ALL SELECT * FROM {t} WHERE id < 9",
    "SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY id DIV 2 ORDER BY id) AS place FROM {t}) WHERE place = 1",
    "SELECT *, explode(sequence(0, id % 2)) AS copy FROM {t}",
    "SELECT *, rand(7) AS chance FROM {t}",
    "SELECT *, 1 AS _unskew_salt FROM {t}",
]
JOINS = ["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "FULL JOIN", "FULL JOIN", "LEFT JOIN", "SEMI JOIN",
         "ANTI JOIN", "EXISTS", "NOT EXISTS", "l.x = 1 OR EXISTS"]
if LINE != "3.5":
    KEYS.append(("l.name COLLATE UTF8_LCASE", "r.name COLLATE UTF8_LCASE"))
    INPUTS.append("SELECT *, name COLLATE UTF8_LCASE AS folded, parse_json(string(id)) AS free FROM {t}")


def write_tables(spark, folder):
    for table, number in NUMBERS.items():
        numbered = f"SELECT id, int({number}) AS n FROM range(0, {ROWS[table]}, 1, 2)"
        spark.sql(f"SELECT {COLUMNS} FROM ({numbered})").write.parquet(str(folder / table))


def open_tables(spark, folder):
    """Most queries read a copy in the driver's memory, which is much quicker to plan and to scan than a file."""
    for table in NUMBERS:
        stored = spark.read.parquet(str(folder / table))
        stored.createOrReplaceTempView(f"stored_{table}")
        held = spark._jsparkSession.createDataFrame(stored._jdf.collectAsList(), stored._jdf.schema())
        held.createOrReplaceTempView(table)
        stored.where("id >= 0").cache().createOrReplaceTempView(f"cached_{table}")


def draw_query(seed):
    """SQL, and the session's settings for it."""
    draw = random.Random(seed)
    left, right = (draw.choice(INPUTS).format(t=table) for table in draw.sample(sorted(NUMBERS), 2))
    terms = [f"{a} {draw.choice(['=', '=', '=', '<=>'])} {b}" for a, b in draw.sample(KEYS, draw.choice([1, 1, 2]))]
    condition = " AND ".join(filter(None, terms + [draw.choice(EXTRAS)]))
    join = JOINS[seed // 2 % len(JOINS)]
    returns_right = join.endswith("JOIN") and not join.startswith(("SEMI", "ANTI"))
    source = f"l {join} r ON {condition}"
    if join.endswith("EXISTS"):
        source = f"l WHERE {join} (SELECT 1 FROM r WHERE {condition})"
    hint = draw.choice(["", "", "", "/*+ SHUFFLE_HASH(l) */"])
    other = "r" if returns_right else "l"
    narrow = f"SELECT {hint} l.i, l.id, {other}.id AS other_id, {other}.i AS other_i FROM {source}"
    body = draw.choice([
        f"SELECT {hint} * FROM {source}", narrow, narrow,
        f"SELECT {hint} count(*) FROM {source}",
        f"SELECT {hint} l.i, count(*), sum({other}.id) FROM {source} GROUP BY l.i",
        f"SELECT *, count(*) OVER (PARTITION BY i) FROM ({narrow})",
        f"SELECT j.*, small.id FROM ({narrow}) j {draw.choice(JOINS[:4])} small ON j.i = small.i AND small.id < 12",
        f"SELECT id, (SELECT sum(id + other_id) FROM ({narrow})) FROM range(2)",
        f"{narrow} UNION ALL {narrow}",
    ])
    generated = draw.random() < 0.5
    settings = {
        "spark.sql.adaptive.enabled": seed % 2 == 0,
        "spark.sql.adaptive.coalescePartitions.enabled": draw.random() < 0.7,
        "spark.sql.adaptive.autoBroadcastJoinThreshold": draw.choice([-1, -1, -1, 1 << 20]),
        "spark.sql.shuffle.partitions": draw.choice([2, 3]),
        "spark.sql.ansi.enabled": draw.random() < 0.5,
        "spark.sql.codegen.wholeStage": generated,
        "spark.sql.codegen.factoryMode": "CODEGEN_ONLY" if generated or draw.random() < 0.3 else "NO_CODEGEN",
    }
    return f"WITH l AS ({left}), r AS ({right}) {body}", settings


def draw_cure(operator, seed):
    """A cure that the operator does not refuse, if there is one, and the sort of table that it has."""
    draw = random.Random(f"cure {seed}")
    cannot = operator["cannot"]
    others = [cure for name, cure in {
        "settings": cure_for(operator, "settings", settings={
            "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "1",
            "spark.sql.adaptive.skewJoin.skewedPartitionFactor": "0.5",
            "spark.sql.adaptive.advisoryPartitionSizeInBytes": "1000"}),
        "broadcast_right": cure_for(operator, "broadcast", side="right", max_bytes=1 << 20),
    }.items() if name not in cannot]
    if others and (draw.random() < 0.1 or "spread_nulls" in cannot):
        return draw.choice(others), "other"

    def listed(key, most, salts):
        left, right = (1 if f"salt_{side}" in cannot else draw.randint(1, most) for side in ("left", "right"))
        return hot_key(tuple(key), left, right, draw.sample(salts, left * right))

    def numbered(numbers):
        types = [TEXTS.get(name.split("(")[0], str) for name in operator["key_types"]]
        return sorted({tuple(text(n) for text in types) for n in numbers})

    seen = {tuple(hot["key"]) for counts in operator["counts"] if counts for hot in counts["hot_keys"]}
    fresh = sorted(key for key in seen if None not in key)
    sort = draw.choice(["fresh", "stale", "hostile"] if fresh else ["stale", "hostile"])
    if sort == "fresh":
        table = [listed(key, 4, range(1, 1 << 31)) for key in fresh]
    elif sort == "stale":
        table = [listed(key, 3, range(1, 1 << 31)) for key in numbered([1, 6, 7, 8])]
    else:
        # Every key is listed, most have more pieces than rows, and all share their salts.
        table = [listed(key, 6, [*range(1, 36), (1 << 31) - 1]) for key in numbered(range(9))]
    return cure_for(operator, "salt", hot_keys=table, spread_nulls=draw.random() < 0.5,
                    distinct_right="distinct_right" not in cannot and draw.random() < 0.5), sort
