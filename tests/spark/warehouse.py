"""A small warehouse in the manner of TPC-H, with some hot customers, parts and suppliers, and queries over it."""
TABLES = {
    "lineitem": (1_200_000, [
        "id DIV 4 AS l_orderkey", "if(id % 7 = 0, 11, pmod(xxhash64(id, 1), 40000)) AS l_partkey",
        "if(id % 9 = 1, 5, pmod(xxhash64(id, 2), 2000)) AS l_suppkey", "pmod(xxhash64(id, 3), 50) AS l_quantity",
        "pmod(xxhash64(id, 4), 100000) AS l_price",
        "elt(int(pmod(xxhash64(id, 5), 4) % 3 + 1), 'N', 'A', 'R') AS l_flag",
        "pmod(xxhash64(id, 6), 7) AS l_mode", "pmod(xxhash64(id, 7), 2500) AS l_day"]),
    "orders": (300_000, [
        "id AS o_orderkey", "if(id % 5 < 2, 3, pmod(xxhash64(id, 8), 30000)) AS o_custkey",
        "pmod(xxhash64(id, 9), 5) AS o_priority", "pmod(xxhash64(id, 10), 2500) AS o_day"]),
    "customer": (30_000, [
        "id AS c_custkey", "id % 25 AS c_nationkey", "id % 5 AS c_segment", "md5(string(id)) AS c_name"]),
    "part": (40_000, ["id AS p_partkey", "id % 25 AS p_brand", "md5(string(-id)) AS p_name"]),
    "supplier": (2_000, ["id AS s_suppkey", "id % 25 AS s_nationkey"]),
    "nation": (25, ["id AS n_nationkey", "id % 5 AS n_region"]),
}

QUERIES = {
    "pricing": "SELECT l_flag, sum(l_price), percentile(l_price + l_orderkey, 0.5) FROM lineitem GROUP BY l_flag",
    "shipping": """SELECT l_orderkey, sum(l_price) AS revenue FROM customer JOIN orders ON c_custkey = o_custkey
                   JOIN lineitem ON l_orderkey = o_orderkey WHERE c_segment = 3 GROUP BY 1 ORDER BY 2 DESC LIMIT 10""",
    "volume": """SELECT n_region, sum(l_price) FROM lineitem JOIN supplier ON l_suppkey = s_suppkey
                 JOIN nation ON s_nationkey = n_nationkey GROUP BY 1""",
    "profit": """SELECT p_brand, o_priority, sum(l_price) FROM lineitem JOIN part ON l_partkey = p_partkey
                 JOIN orders ON l_orderkey = o_orderkey GROUP BY 1, 2""",
    "distribution": """SELECT n, count(*) FROM (SELECT c_custkey, count(o_orderkey) AS n
                       FROM customer LEFT JOIN orders ON c_custkey = o_custkey GROUP BY 1) GROUP BY 1""",
    "small_orders": """SELECT sum(l_price) FROM lineitem JOIN part ON p_partkey = l_partkey WHERE p_brand = 11
                       AND l_quantity < (SELECT 0.2 * avg(l_quantity) FROM lineitem WHERE l_partkey = p_partkey)""",
    "regions": """SELECT n_nationkey, sum(l_price) FROM lineitem JOIN orders ON l_orderkey = o_orderkey
                  JOIN customer ON o_custkey = c_custkey JOIN nation ON c_nationkey = n_nationkey GROUP BY 1""",
    "modes": "SELECT *, rank() OVER (PARTITION BY l_mode ORDER BY l_price) FROM lineitem",
    "by_flag": "SELECT l_flag, l_price FROM lineitem ORDER BY l_flag",
    "idle": "SELECT count(*) FROM customer WHERE NOT EXISTS (SELECT 1 FROM orders WHERE o_custkey = c_custkey)",
    "both": """SELECT l_price FROM lineitem JOIN part ON l_partkey = p_partkey
               UNION ALL SELECT l_price FROM lineitem JOIN supplier ON l_suppkey = s_suppkey""",
    "none": """SELECT * FROM (SELECT l_price FROM lineitem JOIN part ON l_partkey = p_partkey AND l_price + p_brand < 0)
               JOIN supplier ON l_price = s_suppkey""",
}


def run_queries(spark):
    for name, (rows, columns) in TABLES.items():
        spark.range(0, rows, 1, 8 if rows > 100_000 else 2).selectExpr(*columns).createOrReplaceTempView(name)
    for name, query in QUERIES.items():
        spark.sparkContext.setJobDescription(name)
        spark.sql(query).write.format("noop").mode("overwrite").save()
