"""Jobs as people write them, with no word of the plugin. They are the lab's and the diagnosis cases', made just large
enough to count as skew. Each returns a digest of its result. What each expects is model-labelled from its code."""
import tempfile
from dataclasses import dataclass, field

from pyspark.sql import Window
from pyspark.sql import functions as F

PARTITIONS, MAPPERS, PAYMENTS, MERCHANTS = 12, 8, 240_000, 40_000
A = "spark.sql.adaptive."
THRESHOLD, ADVISORY = A + "skewJoin.skewedPartitionThresholdInBytes", A + "advisoryPartitionSizeInBytes"
LOW = {THRESHOLD: "600k", ADVISORY: "300k"}
NO_BROADCAST = {"spark.sql.autoBroadcastJoinThreshold": "-1"}
# A cluster with a core for each partition, and Spark's sizes scaled down with the data.
CLUSTER = {"spark.sql.shuffle.partitions": str(PARTITIONS), "spark.default.parallelism": str(PARTITIONS),
           A + "coalescePartitions.minPartitionSize": "16k", "spark.sql.autoBroadcastJoinThreshold": "1",
           "spark.sql.files.openCostInBytes": "128m", "spark.sql.files.minPartitionNum": "1"}

DRAW = "pmod(xxhash64(id, 1), 100)"
COLD = f"pmod(xxhash64(id, 2), {MERCHANTS})"
MERCHANT = f"CASE WHEN {DRAW} < 46 THEN 17 WHEN {DRAW} < 61 THEN 4 WHEN {DRAW} < 67 THEN 92 ELSE {COLD} END"


def make_tables(spark, data):
    def payments(merchant):
        return spark.range(0, PAYMENTS, 1, MAPPERS).selectExpr(
            "id AS payment_id", f"{merchant} AS merchant_id", f"pmod(xxhash64(id, 3), {MERCHANTS}) AS card_id",
            "xxhash64(id, 4) AS amount", f"IF({DRAW} < 55, NULL, {COLD}) AS agent_id",
            f"IF({DRAW} < 50, ' Guest@Shop.com', concat('u', {COLD}, '@shop.com')) AS email")

    payments(MERCHANT).write.parquet(f"{data}/payments")
    spark.range(0, MERCHANTS, 1, 2).selectExpr(
        "id AS merchant_id", "xxhash64(id) AS code", "id % 2000 AS region", "concat('u', id, '@shop.com') AS address"
    ).union(spark.sql("SELECT -1L, 0L, 0L, 'guest@shop.com'")).coalesce(2).write.parquet(f"{data}/merchants")


def digest(frame):
    """Equal for two results only if they have the same columns, and the same rows as often."""
    row = F.xxhash64(*[F.struct(F.isnull(frame[name]), frame[name]) for name in frame.columns])
    return frame.schema.simpleString(), *frame.agg(F.count("*"), F.sum(F.shiftright(row, 24))).first()


@dataclass
class Job:
    run: callable
    with_aqe: list  # the remedies that its second run must have applied
    without_aqe: list = None  # None: it differs from another job only in AQE's settings
    settings: dict = field(default_factory=dict)
    hot: dict = field(default_factory=lambda: {17: "merchant_id = 17"})  # keys to be named, and which payments they are


def join(how="inner", left=lambda rows: rows, right=lambda rows: rows, on="merchant_id", then=lambda rows: rows):
    def run(read, _):
        payments = read("payments").select("payment_id", "merchant_id", "card_id", "amount", "agent_id")
        merchants = read("merchants").select("merchant_id", "code", "region")
        return digest(then(left(payments.drop("agent_id") if on == "merchant_id" else payments).join(
            right(merchants), on, how)))
    return run


def hot_side_not_preserved(read, _):
    return digest(read("merchants").drop("address").join(read("payments").drop("email"), "merchant_id", "left"))


def many_to_many(read, _):
    def side(rows, hot, name):
        return read.spark.range(0, rows, 1, 4).selectExpr(f"IF(id % {hot} = 0, 17, id) AS merchant_id", f"id AS {name}")
    return digest(side(24_000, 20, "order_id").join(side(22_000, 20, "offer_id"), "merchant_id"))


def few_mappers(count):
    def run(read, _):
        sizes = [PAYMENTS // 2] * count + [PAYMENTS // 8] * 4
        parts = [read.spark.range(n * PAYMENTS, n * PAYMENTS + size, 1, 1) for n, size in enumerate(sizes)]
        rows = parts[0]
        for part in parts[1:]:
            rows = rows.union(part)
        merchant = f"IF(id < {count * PAYMENTS}, 17, {COLD} + 100)"
        payments = rows.selectExpr(f"{merchant} AS merchant_id", "xxhash64(id) AS amount")
        return digest(payments.join(read("merchants").drop("address"), "merchant_id"))
    return run


def salted_by_own_key(read, _):
    payments = read("payments").drop("email").withColumn("salt", F.pmod(F.hash("merchant_id"), F.lit(2)))
    merchants = read("merchants").drop("address").withColumn("salt", F.explode(F.array(F.lit(0), F.lit(1))))
    return digest(payments.join(merchants, ["merchant_id", "salt"]))


def with_cards(payments):
    cards = payments.sparkSession.range(0, MERCHANTS, 1, 2).selectExpr("id AS card_id", "-id AS holder")
    return payments.join(cards, "card_id")


def by_merchant(rows):
    return rows.groupBy("merchant_id").agg(F.max("amount").alias("most"), F.max("code").alias("code"))


def write_repartitioned(read, folder):
    read("payments").drop("email").repartition("merchant_id").write.mode("overwrite").parquet(f"{folder}/by_merchant")
    return digest(read.spark.read.parquet(f"{folder}/by_merchant"))


def write_by_folder(read, folder):
    rows = read("payments").selectExpr("amount", "IF(merchant_id = 17, 17, merchant_id % 16) AS country")
    rows.repartition("country").write.mode("overwrite").partitionBy("country").parquet(f"{folder}/by_country")
    return digest(read.spark.read.parquet(f"{folder}/by_country"))


SETTINGS, SALT = ["settings"], ["salt"]
LAB = {
    "below_threshold": Job(join(), SETTINGS, SALT),
    "aqe_handled": Job(join(), [], settings=LOW),
    "skew_rule_off": Job(join(), SALT, settings={A + "skewJoin.enabled": "false", **NO_BROADCAST}),
    "full_outer": Job(join("full"), SALT, SALT),
    "hot_side_not_preserved": Job(hot_side_not_preserved, SALT, SALT),
    "many_to_many": Job(many_to_many, ["grid"], ["grid"], hot={}),
    "many_partitions": Job(join(), SALT, settings={**LOW, **NO_BROADCAST, "spark.sql.shuffle.partitions": "2001"}),
    "null_keys": Job(join("left", on="agent_id", right=lambda rows: rows.withColumnRenamed("merchant_id", "agent_id")),
                     SETTINGS, ["spread_nulls"], hot={None: "agent_id IS NULL"}),
    "one_mapper": Job(few_mappers(1), SALT, SALT, LOW, hot={}),
    "two_mappers": Job(few_mappers(2), SALT, settings=LOW, hot={}),
    "over_aggregate": Job(join(right=lambda rows: rows.groupBy("merchant_id").agg(F.max("code").alias("code"))),
                          SALT, SALT, LOW),
    "salted_by_own_key": Job(salted_by_own_key, SETTINGS, SALT),
    "second_of_two": Job(join(left=with_cards), SETTINGS, SALT),
    "shuffled_hash": Job(join(right=lambda rows: rows.hint("shuffle_hash")), SETTINGS, SALT),
    "small_side": Job(join(right=lambda rows: rows.where("region < 100")), ["broadcast"], SALT,
                      {A + "skewJoin.enabled": "false"}),
    "then_group": Job(join(then=by_merchant), SETTINGS, SALT, LOW),
    "then_group_forced": Job(join(then=by_merchant), [], settings={**LOW, A + "forceOptimizeSkewedJoin": "true"}),
    "write_repartitioned": Job(write_repartitioned, []),
    "write_by_folder": Job(write_by_folder, ["rebalance"], SALT),
}


def equal_groups_collide(read, _):
    rows = read("payments").selectExpr("payment_id % 4 AS store", "(payment_id DIV 4) % 3 AS item", "amount")
    fitted = rows.repartition(PARTITIONS, "store", "item").groupBy("store", "item")
    return digest(fitted.applyInPandas(lambda group: group.nlargest(1, "amount"), rows.schema))


def explode_summed(read, _):
    baskets = read.spark.range(0, 8000, 1, 8).selectExpr("id", "IF(id BETWEEN 3000 AND 3009, 110000, 2) AS days")
    days = baskets.withColumn("day", F.explode(F.sequence(F.lit(1), "days")))
    return digest(days.groupBy((F.col("day") % 7).alias("weekday")).agg(F.sum("id").alias("total")))


def stream_sessions(read, folder):
    source = read.spark.readStream.schema(read("payments").schema).parquet(f"{read.data}/payments")
    events = source.selectExpr("IF(merchant_id = 17, 17, merchant_id % 50) AS shop",
                               "timestamp_millis(payment_id) AS at")
    sessions = events.groupBy("shop", F.session_window("at", "1 hour")).count()
    with tempfile.TemporaryDirectory(dir=folder) as state:
        writer = sessions.writeStream.format("memory").queryName("sessions").outputMode("complete")
        writer.option("checkpointLocation", state).trigger(availableNow=True).start().awaitTermination()
    return digest(read.spark.table("sessions"))


def window_no_partition(read, _):
    return digest(read("payments").select(F.row_number().over(Window.orderBy("amount")).alias("n"), "payment_id"))


def window_by_merchant(read, _):
    window = Window.partitionBy("merchant_id").orderBy("payment_id")
    return digest(read("payments").select(F.lag("amount").over(window).alias("last"), "payment_id"))


def packed(partitions, cores):
    return {"spark.sql.shuffle.partitions": str(partitions), A + "coalescePartitions.minPartitionNum": str(cores)}


DIAGNOSIS = {
    "under_advisory": Job(join(), SETTINGS, settings={THRESHOLD: "600k", A + "skewJoin.skewedPartitionFactor": "2"}),
    "packed_on_two_cores": Job(join(), SALT, settings=packed(32, 2)),
    "packed_on_four_cores": Job(join(), SETTINGS, settings=packed(32, 4)),
    "runtime_broadcast": Job(join("left", right=lambda rows: rows.where("region < 100")), SALT, settings={
        **LOW, A + "localShuffleReader.enabled": "false", A + "autoBroadcastJoinThreshold": "1m"}),
    "equal_groups_collide": Job(equal_groups_collide, [], [], hot={}),
    "explode_summed": Job(explode_summed, [], [], hot={}),
    "stream_sessions": Job(stream_sessions, [], [], {"spark.sql.shuffle.partitions": "4"}, hot={}),
    "window_no_partition": Job(window_no_partition, [], [], hot={}),
    "window_by_merchant": Job(window_by_merchant, [], []),
}

MODELS = {
    "fct_payments": """
        WITH cleaned AS (
            SELECT payment_id, amount, lower(trim(email)) AS email, coalesce(agent_id, -1) AS agent FROM payments),
        buyers AS (SELECT address, region FROM merchants)
        SELECT c.payment_id, c.amount, b.region, a.code
        FROM cleaned c
        FULL JOIN buyers b ON c.email = lower(b.address)
        LEFT JOIN merchants a ON c.agent = a.merchant_id AND a.code > c.amount""",
    "fct_fees": """
        SELECT p.payment_id, p.amount, m.code, r.region
        FROM payments p
        JOIN merchants m ON p.merchant_id = m.merchant_id
        JOIN (SELECT merchant_id, region FROM merchants WHERE region < 1500) r ON r.merchant_id = p.merchant_id""",
    "dim_active_merchants": """
        SELECT m.merchant_id, m.code FROM merchants m
        WHERE EXISTS (SELECT 1 FROM payments p WHERE p.merchant_id = m.merchant_id)""",
    "audit_payments": """
        SELECT payment_id, amount FROM payments p
        WHERE amount % 5 = 0
           OR EXISTS (SELECT 1 FROM merchants m WHERE m.merchant_id = p.merchant_id AND region < 900)""",
}


def model(name):
    def run(read, _):
        for table in ("payments", "merchants"):
            read(table).createOrReplaceTempView(table)
        return digest(read.spark.sql(MODELS[name]))
    return run


PROJECT = {
    "fct_payments": Job(model("fct_payments"), SALT * 2, SALT * 2,
                        hot={"guest@shop.com": "email = ' Guest@Shop.com'", -1: "agent_id IS NULL"}),
    "fct_fees": Job(model("fct_fees"), ["salt", "settings"], SALT * 2),
    "dim_active_merchants": Job(model("dim_active_merchants"), ["distinct_keys"], ["distinct_keys"]),
    "audit_payments": Job(model("audit_payments"), ["broadcast"], SALT),
}
