"""A made-up job with the plugin, for tests without a JVM. It fetches its cures, spreads its rows by Spark's hash as
they say, and reports as the protocol has it."""
import gzip
import itertools
import struct
from dataclasses import dataclass, field

from eventlog import ROW_BYTES, SQL, Log, Shuffle, lines, node, scan

DAY_MS = 24 * 3600 * 1000
SPARK_NAMES = {"inner": "Inner", "left_outer": "LeftOuter", "full_outer": "FullOuter", "left_semi": "LeftSemi"}


def murmur3(data, seed):
    def rotate(bits, by):
        return (bits << by | bits >> 32 - by) & 0xffffffff

    for block, in struct.iter_unpack("<I", data):
        block = rotate(block * 0xcc9e2d51 & 0xffffffff, 15) * 0x1b873593 & 0xffffffff
        seed = (rotate(seed ^ block, 13) * 5 + 0xe6546b64) & 0xffffffff
    seed ^= len(data)
    for shift, factor in ((16, 0x85ebca6b), (13, 0xc2b2ae35)):
        seed = (seed ^ seed >> shift) * factor & 0xffffffff
    return seed ^ seed >> 16


def partition_of(key, salt, partitions):
    """Of a bigint key, or NULL, and an int salt, or none."""
    bits = 42 if key is None else murmur3(struct.pack("<q", key), 42)
    bits = bits if salt is None else murmur3(struct.pack("<i", salt), bits)
    return (bits - (bits >> 31 << 32)) % partitions


@dataclass
class Join:
    """orders join users on user_id. `left` and `right` are the hot keys' rows."""
    left: dict = field(default_factory=lambda: {17: 2_400_000, 4: 600_000})
    right: dict = field(default_factory=dict)
    tails: tuple = (1_600_000, 2_400_000)
    how: str = "full_outer"
    aqe: bool = False
    settings: dict = field(default_factory=dict)
    mappers: int = 16
    partitions: int = 16
    fingerprint: str = "f1"
    tables: tuple = ("orders", "users")
    cannot: dict = field(default_factory=dict)
    declines: str = None
    works: bool = True  # false: a cure is applied, and changes nothing
    overhead_ms: int = 0  # of each map task
    ending: str = "succeeded"  # or "failed", or "running": the hot task does not finish
    members: dict = field(default_factory=dict)  # that replace those of its operator

    def spread(self, cure):
        """The rows of each side in each partition."""
        count = self.partitions
        rows = [[tail / count] * count for tail in self.tails]
        listed = {hot["key"][0]: hot for hot in cure.get("hot_keys", [])}
        for key in {*self.left, *self.right}:
            own = [self.left.get(key, 0), self.right.get(key, 0 if key is None else 1)]
            own[1] = min(own[1], 1) if cure.get("distinct_right") else own[1]
            if cure.get("kind") in ("settings", "broadcast") or (key is None and cure.get("spread_nulls")):
                places, pieces = range(count), (count, count)
            elif hot := listed.get(str(key)):
                places = [partition_of(key, salt, count) for salt in hot["salts"]]
                pieces = hot["left_pieces"], hot["right_pieces"]
            else:
                places, pieces = [partition_of(key, 0 if cure else None, count)], (1, 1)
            for place, side in itertools.product(places, (0, 1)):
                rows[side][place] += own[side] / pieces[side]
        return [[int(share) for share in side] for side in rows]


class Application:
    """One run. `report()` sends what has happened since the last one."""

    def __init__(self, server, day=0, job="nightly", mode="cure", headers=None, settings=None):
        self.server, self.job, self.mode, self.headers = server, {"job": job} if job else {}, mode, headers
        self.log = Log(settings=settings, app_id=f"app-{job}-{day}")
        self.log.now += day * DAY_MS
        self.log.events[2]["Timestamp"] = self.log.now
        self.start, self.sent, self.sequence = self.log.events[:], len(self.log.events), 0
        self.shuffles, self.operators, self.peak = [], [], None
        self.take(server.get("/v1/plugin/cures", app_name="job", headers=headers, **self.job))

    def take(self, reply):
        self.cures = {cure["fingerprint"]: cure for cure in reply.json["cures"]}

    def count(self, shuffle, hot, tail):
        keys = [{"key": [None if key is None else str(key)], "rows": rows} for key, rows in hot.items()]
        self.shuffles.append({"metric_id": shuffle.ids["records read"], "partitions": len(shuffle.sizes),
                              "key_types": ["bigint"], "rows": tail + sum(hot.values()), "hot_keys": keys})
        return {"shuffle": shuffle.ids["records read"]}

    def write(self, shuffle, ms):
        self.log.submit(shuffle.mappers)
        share = sum(shuffle.sizes) // shuffle.mappers
        for index in range(shuffle.mappers):
            self.log.task(index, ms, written=share, metrics={"Executor CPU Time": ms * 10**6},
                          updates=shuffle.updates(shuffle_bytes_written=share, data_size=2 * share))
        self.log.complete()

    def run(self, join):
        log = self.log
        served = self.cures.get(join.fingerprint, {}) if self.mode == "cure" else {}
        cure = {} if join.declines else served
        rows = join.spread(cure if join.works else {})
        totals = [sum(pair) for pair in zip(*rows)]
        self.peak = max(totals) * len(totals) / sum(totals)
        sides = [Shuffle(log, scan(table, f"user_id#{n}L,x#{n + 10}"), f"user_id#{n}L",
                         [share * ROW_BYTES for share in shares], join.mappers)
                 for n, (table, shares) in enumerate(zip(join.tables, rows), 1)]
        rows_id = next(log.ids)
        plan = node(f"SortMergeJoin [user_id#1L], [user_id#2L], {SPARK_NAMES[join.how]}",
                    *[node("Sort", side.node) for side in sides], metrics={"number of output rows": rows_id})
        execution = log.query(plan, join.aqe, {"spark.sql.adaptive.enabled": str(join.aqe).lower(), **join.settings})
        for side in sides:
            self.write(side, 100 + join.overhead_ms)
        hot = totals.index(max(totals))
        log.read(*sides, ms_per_mib=200, besides=() if join.ending == "succeeded" else [hot])
        if join.ending != "succeeded":
            log.task(hot, 60_000, reason="ExceptionFailure" if join.ending == "failed" else None)
        if join.ending != "running":
            failure = "lost" if join.ending == "failed" else None
            log.complete(failure)
            log.events.append({"Event": SQL + "SQLExecutionEnd", "executionId": execution, "time": log.now,
                               "errorMessage": failure or ""})
        self.operators.append({
            "execution_id": execution, "status": join.ending, "fingerprint": join.fingerprint, "kind": "join",
            "metric_id": rows_id, "join_type": join.how, "condition": False, "key_types": ["bigint"],
            "inputs": [self.count(*each) for each in zip(sides, (join.left, join.right), join.tails)],
            "cannot": join.cannot, "applied": cure.get("revision"), "declined": join.declines if served else None,
            **join.members})
        return self

    def body(self, last=False, **header):
        self.sequence += 1
        header = {"protocol": 1, "sequence": self.sequence, "mode": self.mode, "time_ms": self.log.now,
                  "shuffles": self.shuffles, "operators": self.operators, **header}
        end = [{"Event": "SparkListenerApplicationEnd", "Timestamp": self.log.now}]
        return gzip.compress(lines([header, *self.start, *self.log.events[self.sent:], *end * last]), 1)

    def post(self, body, **options):
        return self.server.post("/v1/plugin/reports", body, headers=self.headers, **self.job, **options)

    def report(self, last=False, forget=True, **header):
        self.take(self.post(self.body(last, **header)))
        if forget:
            self.sent, self.shuffles, self.operators = len(self.log.events), [], []
        return self


class Job:
    """Runs a night later each time."""

    def __init__(self, server, name="nightly"):
        self.server, self.name, self.day = server, name, 0

    def night(self, *joins, **options):
        self.day += 1
        application = Application(self.server, self.day, self.name, **options)
        for join in joins or [Join()]:
            application.run(join)
        return application.report(last=True)

    def report(self, **query):
        reply = self.server.get(f"/v1/jobs/{self.name}/advice", **query)
        return reply.text if query else reply.json

    @property
    def cures(self):
        return self.server.get(f"/v1/jobs/{self.name}/cures").json["cures"]

    @property
    def cure(self):
        [only] = self.cures
        return only

    def control(self, control, name="f1", **options):
        return self.server.put(f"/v1/jobs/{self.name}/cures/{name}", {"control": control}, **options)
