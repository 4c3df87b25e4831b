"""Made-up logs of one stage or one query, each given as columns: a list with a value for each task."""
from eventlog import MIB, SQL, Log, Shuffle, node, scan

ADAPTIVE = "spark.sql.adaptive."
AQE_OFF = {ADAPTIVE + "enabled": "false"}
OUT_OF_MEMORY = {"Reason": "ExceptionFailure", "Class Name": "java.lang.OutOfMemoryError"}


def one(usual, odd, tasks=20, at=7):
    return [odd if index == at else usual for index in range(tasks)]


def update(accumulator, name, value):
    return {"ID": accumulator, "Name": name, "Update": str(value), "Value": "1", "Metadata": "sql"}


def add_executor(log, cores, name="1"):
    log.events.append({"Event": "SparkListenerExecutorAdded", "Timestamp": log.now, "Executor ID": name,
                       "Executor Info": {"Host": "a", "Total Cores": cores}})
    return log


def stage(log=None, **columns):
    """Columns: read, rows, input, input_rows, ms, cpu_ms, gc_ms, host, delay_ms and updates."""
    log = log or Log()
    tasks = [dict(zip(columns, values)) for values in zip(*columns.values())]
    log.submit(len(tasks))
    for index, task in enumerate(tasks):
        log.now += task.get("delay_ms", 0)
        log.task(index, task.get("ms", 100), updates=task.get("updates", ()), host=task.get("host", "a"), metrics={
            "Shuffle Read Metrics": {"Local Bytes Read": task.get("read", 0),
                                     "Total Records Read": task.get("rows", 0)},
            "Input Metrics": {"Bytes Read": task.get("input", 0), "Records Read": task.get("input_rows", 0)},
            "Executor CPU Time": task.get("cpu_ms", 0) * 1_000_000, "JVM GC Time": task.get("gc_ms", 0)})
    log.complete()
    return log


def reader(log, shuffle, sizes):
    """AQE's coalescing reader, and a function that reports the sizes that it believed its tasks to have."""
    tasks, believed = next(log.ids), next(log.ids)

    def report(execution):
        log.events.append({"Event": SQL + "DriverAccumUpdates", "executionId": execution,
                           "accumUpdates": [[tasks, len(sizes)]] + [[believed, size] for size in sizes]})

    metrics = {"number of partitions": tasks, "partition data size": believed}
    return node("AQEShuffleRead coalesced", shuffle.node, metrics=metrics), report


def shuffled(sizes, rows=None, operator="Window [], [k#1]", origin="ENSURE_REQUIREMENTS", packs=None, log=None):
    """One operator over one shuffle. `packs` are its tasks' sizes if AQE coalesced the partitions."""
    log = log or Log()
    shuffle = Shuffle(log, scan("t", "k#1"), "k#1", sizes, origin=origin)
    below, report = reader(log, shuffle, packs) if packs else (shuffle.node, lambda execution: None)
    report(log.query(node(operator, below), adaptive=True))
    log.write(shuffle)
    read = packs or sizes
    rows = rows or [size // 1000 for size in read]
    updates = [shuffle.updates(local_bytes_read=size, records_read=count) for size, count in zip(read, rows)]
    return stage(log, read=read, rows=rows, updates=updates)


def repartitioned(sizes, rows=None, cores=None):
    return shuffled(sizes, rows, "AppendData", "REPARTITION_BY_NUM", log=add_executor(Log(), cores) if cores else None)


def packed_join(left, right, starts, how="Inner", believed=None, settings=None):
    """AQE has merged the partitions from each of `starts` to the next into one task."""
    log = Log(settings=settings)
    sides = [Shuffle(log, scan(table, f"k#{n}"), f"k#{n}", sizes)
             for n, table, sizes in ((1, "a", left), (2, "b", right))]
    packs = [[sum(side.sizes[start:end]) for start, end in zip(starts, [*starts[1:], None])] for side in sides]
    readers = [reader(log, side, believed or sizes) for side, sizes in zip(sides, packs)]
    plan = node(f"SortMergeJoin [k#1], [k#2], {how}", *(node("Sort", below) for below, _ in readers))
    execution = log.query(plan, adaptive=True)
    for _, report in readers:
        report(execution)
    log.write(*sides)
    for side, sizes in zip(sides, packs):
        side.sizes = sizes
    log.read(*sides)
    log.complete()
    return log


def conditional_join(left_rows, right_rows, cpu_ms, condition=", (x#11 < x#12)"):
    log = Log(settings=AQE_OFF)
    sides = [Shuffle(log, scan(table, f"k#{n},x#1{n}"), f"k#{n}", [MIB] * len(cpu_ms))
             for n, table in ((1, "a"), (2, "b"))]
    log.query(node(f"SortMergeJoin [k#1], [k#2], Inner{condition}", *(node("Sort", side.node) for side in sides)))
    log.write(*sides)
    updates = [[*sides[0].updates(local_bytes_read=MIB, records_read=left),
                *sides[1].updates(local_bytes_read=MIB, records_read=right)]
               for left, right in zip(left_rows, right_rows)]
    rows = [left + right for left, right in zip(left_rows, right_rows)]
    return stage(log, read=[2 * MIB] * len(rows), rows=rows, cpu_ms=cpu_ms, ms=cpu_ms, updates=updates)


def exploded(input_rows, made, **columns):
    log = Log()
    log.query(node("Generate explode(list#2), [k#1], false, [item#3]", scan("t", "k#1,list#2"),
                   metrics={"number of output rows": 1}))
    return stage(log, input_rows=input_rows, updates=[[update(1, "number of output rows", rows)] for rows in made],
                 **columns)
