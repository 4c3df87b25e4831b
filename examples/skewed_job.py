"""An ordinary job that knows nothing of unskew. Nearly half of its payments belong to one merchant, and its full outer
join is one that AQE never splits."""
from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("demo").getOrCreate()
spark.sparkContext.setLogLevel("ERROR")

spark.range(0, 6_000_000, 1, 16).selectExpr(
    "id AS payment_id",
    "IF(pmod(hash(id), 100) < 46, 17, pmod(xxhash64(id), 500000)) AS merchant_id",
    "id % 997 AS cents",
).createOrReplaceTempView("payments")
spark.range(0, 500_000, 1, 4).selectExpr("id AS merchant_id", "id % 50 AS region").createOrReplaceTempView("merchants")

spark.sparkContext.setJobDescription("reconcile payments")
result = spark.sql("""
    SELECT count(*) AS rows, sum(hash(payment_id, merchant_id, cents, region)) AS checksum
    FROM payments FULL JOIN merchants USING (merchant_id)""").first()
print(f"{result.rows:,} rows, checksum {result.checksum}")
spark.stop()
