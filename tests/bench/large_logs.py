"""Makes the benchmarks' logs, once: two with real Spark, those again in each container, and extreme shapes."""
import functools
import gzip
import os
import random
import shutil
import subprocess
import tarfile
import tempfile
import zipfile
from pathlib import Path

from eventlog import MIB, Log, lines, node, skewed
from harness import CACHE, note
from program import FIXTURES
from stream_log import write_stream

FOLDER = Path(os.environ.get("BENCH_LOGS") or CACHE / "logs")
PART_BYTES = 128 * MIB


def made_once(name, make):
    path = FOLDER / name
    if not path.exists():
        note(f"making {path}")
        FOLDER.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
            make(Path(scratch) / name)
            os.rename(Path(scratch) / name, path)
    return path


def start_spark(settings):
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    common = {"spark.master": "local[2]", "spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false",
              "spark.driver.memory": "4g", "spark.eventLog.enabled": "false"}
    spark = SparkSession.builder.config(map={**common, **settings}).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    return spark


def record(path, query, times, settings):
    spark = start_spark({
        "spark.eventLog.enabled": "true", "spark.eventLog.dir": str(path.parent), "spark.eventLog.compress": "false",
        "spark.eventLog.rolling.enabled": "false", "spark.scheduler.listenerbus.eventqueue.capacity": "1000000",
        "spark.sql.autoBroadcastJoinThreshold": "-1", **settings})
    for _ in range(times):
        spark.sql(query).write.format("noop").mode("append").save()
    application = spark.sparkContext.applicationId
    spark.stop()
    os.rename(path.parent / application, path)


def table(rows, name):
    return f"(SELECT id % 50000 AS {name}_key, md5(string(id)) AS {name}_text FROM range(0, {rows}, 1, 4))"


def tasks_log():
    """100,000 tasks of even joins."""
    query = f"SELECT * FROM {table(200000, 'a')} JOIN {table(50000, 'b')} ON a_key = b_key"
    settings = {"spark.sql.adaptive.enabled": "false", "spark.sql.shuffle.partitions": "2000"}
    return made_once("tasks", lambda path: record(path, query, 50, settings))


def plans_log():
    """Queries of twelve joins, which AQE plans again at each step."""
    joins = " ".join(f"JOIN {table(2000 + n, f't{n}')} ON t0_key + {n // 2} = t{n}_key" for n in range(1, 13))
    settings = {"spark.sql.adaptive.enabled": "true", "spark.sql.shuffle.partitions": "8"}
    return made_once("plans", lambda path: record(path, f"SELECT * FROM {table(2000, 't0')} {joins}", 60, settings))


def stream_log(batches):
    """Micro-batches of two stages, of which every hundredth has a hot task."""
    return made_once(f"stream-{batches}", lambda path: write_stream(
        path, batches, heat=lambda batch: 1 + batch % 7 / 10 if batch % 100 == 99 else 0))


def small_log():
    return made_once("small", lambda path: subprocess.run(
        ["zstd", "-dq", FIXTURES / "lab" / "join_second_of_two" / "eventlog.zstd", "-o", path], check=True))


def many_logs(count):
    """A folder of the lab's compressed logs, taken in turn."""
    def make(folder):
        folder.mkdir()
        originals = sorted((FIXTURES / "lab").glob("*/eventlog.zstd"))
        for number in range(count):
            shutil.copyfile(originals[number % len(originals)], folder / f"application_1_{number:05}.zstd")

    return made_once(f"folder-{count}", make)


@functools.cache
def spark_for_codecs():
    return start_spark({})


def compress(source, path, codec):
    if codec == "gz":
        with source.open("rb") as plain, gzip.open(path, "wb", 6) as packed:
            shutil.copyfileobj(plain, packed)
        return
    jvm = spark_for_codecs()._jvm
    name = {"zstd": "ZStd", "lz4": "LZ4", "snappy": "Snappy", "lzf": "LZF"}[codec]
    maker = getattr(jvm.org.apache.spark.io, f"{name}CompressionCodec")(jvm.org.apache.spark.SparkConf())
    stream = maker.compressedOutputStream(jvm.java.io.FileOutputStream(str(path)))
    jvm.java.io.FileInputStream(str(source)).transferTo(stream)
    stream.close()


def compressed(log, codec):
    return made_once(f"{log.name}.{codec}", lambda path: compress(log, path, codec))


def rolling(log):
    """As Spark 4 writes by default: zstd parts of 128 MiB."""
    def make(folder):
        folder.mkdir()
        plain = folder.parent / "part"
        with log.open("rb") as whole:
            for number, part in enumerate(iter(lambda: whole.read(PART_BYTES) + whole.readline(), b""), 1):
                plain.write_bytes(part)
                compress(plain, folder / f"events_{number}_app.zstd", "zstd")

    return made_once(f"eventlog_v2_{log.name}", make)


def archived(log, kind):
    """The rolling parts, out of order."""
    parts = sorted(rolling(log).iterdir())
    random.Random(1).shuffle(parts)

    def make(path):
        with tarfile.open(path, "w") if kind == "tar" else zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for part in parts:
                (archive.add if kind == "tar" else archive.write)(part, part.name)

    return made_once(f"{log.name}.{kind}", make)


def ten_times(log):
    """The log's queries ten times over, under new stage and execution ids."""
    def make(path):
        text = log.read_bytes()
        start, end = text.index(b'{"Event":"org.apache.spark.sql'), text.rindex(b'{"Event"')
        with path.open("wb") as out:
            out.write(text[:start])
            for round_number in range(10, 20):
                body = text[start:end]
                for field in (b'"Stage ID":', b'"executionId":', b'"spark.sql.execution.id":"'):
                    body = body.replace(field, field + b"%d00" % round_number)
                out.write(body)
            out.write(text[end:])

    return made_once(f"{log.name}-x10", make)


def shaped(shape, size):
    """A made-up log with `size` tasks in one stage, stages, or nodes in one plan."""
    def make(path):
        log, sizes = Log(), random.Random(1)
        with path.open("wb") as out:
            if shape == "nodes":
                log.join(skewed(900 * MIB), above=lambda plan: node("Union", *(
                    node(f"Project [x#11 AS c#{1000 + n}]", node("Filter")) for n in range(size // 2)), plan))
            for _ in range({"tasks": 1, "stages": size, "nodes": 0}[shape]):
                tasks = size if shape == "tasks" else 4
                log.submit(tasks)
                for index in range(tasks):
                    log.task(index, sizes.randrange(100, 200), sizes.randrange(MIB, 2 * MIB))
                    out.write(lines(log.events))
                    log.events.clear()
                log.complete()
            out.write(log.text())

    return made_once(f"{shape}-{size}", make)
