"""A join whose reducers lose an executor halfway, so that some read a map task's first attempt and the others its
second. Run by test_plugin_cluster.py; prints a digest of each run's rows."""
import os
import signal
import sys
import time

from pyspark import TaskContext
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.getOrCreate()
spark.sparkContext.setLogLevel("ERROR")


def query(marker):
    @F.udf("long")
    def may_lose_executor(value):
        """The executor is this worker's parent."""
        if marker and TaskContext.get().partitionId() == 4 and not os.path.exists(marker):
            open(marker, "w").close()
            os.kill(os.getppid(), signal.SIGKILL)
            os._exit(1)
        return value

    scanned = spark.range(0, 4_000, 1, 4).selectExpr("IF(id % 2 = 0, 7, nullif(id % 500, 1)) AS k", "id AS v")
    # Each attempt has the left rows in another order, and with other values in `noise`. The right ones keep theirs.
    noisy = scanned.repartition(4, "v").withColumn("noise", F.expr("reflect('java.util.UUID', 'randomUUID')"))
    shops = spark.range(0, 1_200, 1, 4).selectExpr("nullif(id % 150, 3) AS k", "id AS w")
    joined = noisy.sortWithinPartitions("noise").join(shops, "k", "full")
    return joined.select("k", "v", "w", F.length("noise"), may_lose_executor(F.expr("v + w")))


def run(marker=None):
    rows = sorted(map(repr, query(marker).collect()))
    print("rows", len(rows), hash(tuple(rows)))


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.5)


spark.sparkContext.setJobDescription("orders and shops")
run()
wait_for(lambda: "_unskew_" in query(None)._jdf.queryExecution().optimizedPlan().toString())
for aqe in ("false", "true"):
    spark.conf.set("spark.sql.adaptive.enabled", aqe)
    run(f"{sys.argv[1]}/killed-{aqe}")
spark.stop()
