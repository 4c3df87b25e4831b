"""Runs a case's plain query, and its generated code in each language."""
import json
import subprocess
from collections import Counter
from pathlib import Path

import pyspark
from program import unskew
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from samples import load as load_code


def plan(folder, case, form, *more):
    folder.mkdir(parents=True, exist_ok=True)
    flags = ["--salts-url", case.salts_url] if case.salts_url else []
    for side, counts in case.counts.items():
        (folder / f"{side}.json").write_text(json.dumps(counts))
        flags += ["--keys" if side == "left" else "--right-keys", folder / f"{side}.json"]
    return unskew("plan", "-", *flags, *more, "--format", form, stdin=json.dumps(case.spec).encode()).stdout


def column(name):
    return F.col("`" + name.replace("`", "``") + "`")


def load(spark, folder, case):
    """The case's tables, as DataFrames and as views."""
    frames = []
    for side, table in case.tables.items():
        path = folder / f"{side}.jsonl"
        path.write_text("".join(json.dumps({f"c{i}": v for i, v in enumerate(row)}) + "\n" for row in table.rows))
        schema = ", ".join(f"c{i} {type_name}" for i, type_name in enumerate(table.columns.values()))
        frames.append(spark.read.json(str(path), schema, mode="FAILFAST").toDF(*table.columns))
        frames[-1].createOrReplaceTempView(case.spec[side]["table"])
    return frames


def plain_join(spec, left, right):
    keys, how = spec["keys"], spec.get("join_type", "inner")
    if not spec.get("condition") and not any("right_name" in key or "null_safe" in key for key in keys):
        return left.join(right, [key["name"] for key in keys], how)
    on = [F.expr(f"payments.`{key['name']}` {'<=>' if key.get('null_safe') else '='} "
                 f"merchants.`{key.get('right_name', key['name'])}`") for key in keys]
    return left.alias("payments").join(right.alias("merchants"), on + [F.expr(spec.get("condition") or "true")], how)


def plain(spec, rows, right=None):
    if right is not None:
        return plain_join(spec, rows, right)
    keys = [column(key["name"]) for key in spec["keys"]]
    if top := spec.get("top"):
        order = [column(by["column"]).desc() if by.get("descending") else by["column"] for by in top["order_by"]]
        rank = getattr(F, top["function"])().over(Window.partitionBy(keys).orderBy(order))
        return rows.withColumn(top["as"], rank).where(column(top["as"]) <= top["limit"])
    values = {item["as"]: getattr(F, item["function"])(item["column"] or F.lit(1)) for item in spec["aggregates"]}
    if spec["operation"] == "aggregate":
        return rows.groupBy(keys).agg(*[value.alias(name) for name, value in values.items()])
    return rows.select("*", *[value.over(Window.partitionBy(keys)).alias(name) for name, value in values.items()])


def result(frame):
    """Names, types and the multiset of rows: what exceptAll both ways compares, for columns of maps too."""
    rows = Counter(repr([sorted(v) if isinstance(v, list) else v for v in row]) for row in frame.collect())
    return frame.dtypes, rows


def compile_scala(folder, sources):
    for name, text in sources.items():
        (folder / f"{name}.scala").write_text(text)
    jars = Path(pyspark.__file__).parent / "jars" / "*"
    done = subprocess.run(["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx1g", "-cp", jars,
                           "scala.tools.nsc.Main", "-usejavacp", "-deprecation", "-Xfatal-warnings", "-d", folder,
                           *[folder / f"{name}.scala" for name in sources]], capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout + done.stderr)[:4000]


def class_loader(spark, folder):
    java = spark._jvm.java
    urls = spark.sparkContext._gateway.new_array(java.net.URL, 1)
    urls[0] = java.io.File(str(folder)).toURI().toURL()
    return java.net.URLClassLoader(urls)


def scala_function(spark, loader, name, operation):
    """A Scala object's function, to be called with PySpark's values."""
    def in_scala(value):
        if isinstance(value, list):
            return spark._jvm.PythonUtils.toSeq([in_scala(item) for item in value])
        return value._jdf if isinstance(value, DataFrame) else value._jc if isinstance(value, Column) else value

    function = getattr(loader.loadClass(name + "$").getField("MODULE$").get(None), operation)
    return lambda *arguments: DataFrame(function(*map(in_scala, arguments)), spark)


def interpret(spark):
    """Compiling each tiny query costs more than running it."""
    spark.conf.set("spark.sql.codegen.wholeStage", False)
    spark.conf.set("spark.sql.codegen.factoryMode", "NO_CODEGEN")


class Runner:
    """Compiles the Scala of all its cases at once, with the compiler that comes with Spark. The first case embeds its
    helpers, and the others share them."""

    def __init__(self, folder, cases):
        self.folder, self.loader = folder, None
        self.packages = {case.name: f"case{i}" for i, case in enumerate(cases)}
        sources = {}
        for case in (case for case in cases if "scala" in case.languages):
            package = self.packages[case.name]
            code = plan(folder / package, case, "scala", "--helpers", "imported" if sources else "embedded")
            sources[package] = f"package plans\npackage {package}\n{code}"
        sources["helpers"] = "package plans\n" + plan(folder, cases[0], "scala", "--helpers", "only")
        compile_scala(folder, sources)

    def function(self, spark, case, language):
        operation = case.spec.get("operation", "join")
        if language == "pyspark":
            return load_code(plan(self.folder / self.packages[case.name], case, language))[operation]
        self.loader = self.loader or class_loader(spark, self.folder)
        return scala_function(spark, self.loader, f"plans.{self.packages[case.name]}.Unskew", operation)

    def run(self, spark, case, language, arguments):
        if language == "sql":
            return spark.sql(plan(self.folder / self.packages[case.name], case, language))
        return self.function(spark, case, language)(*arguments)
