"""Stored runs: uploads a second, the database's size for each run, and reads among 100,000 runs."""
import argparse
import contextlib
import itertools
import multiprocessing
import random
import socket
import sqlite3
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import heading

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

from program import FIXTURES, Server  # noqa: E402
from reruns import lab_events, post_run, rerun  # noqa: E402

CLIENTS = 8
RUNS_A_JOB = 125


class Client:
    """One connection that costs little, since it shares the machine with the service."""

    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.replies = self.socket.makefile("rb")

    def request(self, method, path, parts=(), expect=200):
        head = f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {sum(map(len, parts))}\r\n\r\n"
        for part in (head.encode(), *parts):
            self.socket.sendall(part)
        status, length = int(self.replies.readline().split()[1]), 0
        while (line := self.replies.readline().lower()) != b"\r\n":
            if line.startswith(b"content-length:"):
                length = int(line.split(b":")[1])
        body = self.replies.read(length)
        assert status == expect, (path, status, body[:500])

    def post_new_run(self, log, number):
        before, after = log
        self.request("POST", f"/v1/runs?job=upload-{number % 50}&label=commit:{number}",
                     (before, b"app-%010d" % number, after), 201)


def one_megabyte_log():
    """A real log of 1.4 MB without its last tasks, in two parts between which an application's id goes."""
    events = lab_events("join_second_of_two")
    lines = [line for line, _ in events]
    size = sum(map(len, lines))
    for place in reversed(range(len(events))):
        if size > 1 << 20 and events[place][1]["Event"] in ("SparkListenerTaskStart", "SparkListenerTaskEnd"):
            size -= len(lines.pop(place))
    app_id = next(event["App ID"] for _, event in events if "App ID" in event)
    before, after = b"".join(lines).split(b'"App ID":"%s"' % app_id.encode())
    return before + b'"App ID":"', b'"' + after


def uploads_a_second(server, seconds):
    log, numbers = one_megabyte_log(), itertools.count()

    def upload(_):
        client, count = Client(server.port), 0
        while time.monotonic() < start + seconds:
            client.post_new_run(log, next(numbers))
            count += 1
        return count

    start = time.monotonic()
    with ThreadPoolExecutor(CLIENTS) as pool:
        return sum(pool.map(upload, range(CLIENTS))) / (time.monotonic() - start)


def post_one_job(server):
    cases = sorted(path.name for path in (FIXTURES / "lab").iterdir())
    for day, case in zip(range(RUNS_A_JOB), itertools.cycle(cases)):
        post_run(server, rerun(case, day), job="job-0", label=["branch:main", f"commit:{day}"])


def copy_rows(database, table, key_column, changes, copies):
    columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
    values = ", ".join({key_column: f"{key_column} + n * {RUNS_A_JOB}", **changes}.get(name, name) for name in columns)
    database.execute(f"""WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {copies})
                         INSERT INTO {table} SELECT {values} FROM copies CROSS JOIN {table}
                         WHERE {key_column} <= {RUNS_A_JOB}""")


def multiply(path, copies):
    """Posting 100,000 logs takes minutes, so the posted rows are copied. Half of them go to one very busy job."""
    moved = {"job": "iif(n % 2, 'busy', 'job-' || n)", "start_ms": "start_ms + n * 1000"}
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        copy_rows(database, "runs", "key", {**moved, "id": "id || '-' || n"}, copies)
        for table in ("run_facts", "run_labels", "run_readings"):
            copy_rows(database, table, "run", moved, copies)
        database.execute("""INSERT OR REPLACE INTO jobs (name, runs, total_lost_ms, lost_ms, newest_start_ms)
                            SELECT job, count(*), sum(lost_ms), lost_ms, max(start_ms) FROM runs GROUP BY job""")
        return database.execute("SELECT id, job FROM runs").fetchall()


def read_latencies(server, runs, samples):
    """{what is read: its 99th percentile in ms}"""
    chance, client = random.Random(1), Client(server.port)
    paths = {"a run's advice": "/v1/runs/{run}/advice", "a job's advice": "/v1/jobs/{job}/advice",
             "history": "/v1/jobs/{job}/history", "list of runs": "/v1/runs",
             "list of runs by job and label": "/v1/runs?job={job}&label=branch:main", "list of jobs": "/v1/jobs"}
    percentiles = {}
    for name, template in paths.items():
        times = []
        for run, job in chance.choices(runs, k=samples):
            start = time.perf_counter()
            client.request("GET", template.format(run=run, job=job))
            times.append(time.perf_counter() - start)
        percentiles[name] = 1000 * sorted(times)[int(0.99 * samples)]
    return percentiles


def keep_uploading(port, stop):
    client, log = Client(port), one_megabyte_log()
    for number in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
        client.post_new_run(log, number)


@contextlib.contextmanager
def uploading(server):
    stop = multiprocessing.Event()
    uploader = multiprocessing.Process(target=keep_uploading, args=(server.port, stop))
    uploader.start()
    try:
        yield
    finally:
        stop.set()
        uploader.join()
    assert uploader.exitcode == 0


def measure(folder, stored_runs, seconds, samples):
    """Yields (what, figure, unit)."""
    with Server(folder / "uploads", checked=False) as server:
        yield f"1 MB logs from {CLIENTS} clients", uploads_a_second(server, seconds), "a second"
    with Server(folder / "reads", checked=False) as server:
        post_one_job(server)
        server.stop()
        runs = multiply(server.database, max(stored_runs // RUNS_A_JOB - 1, 1))
        yield "database for each run", server.database.stat().st_size / len(runs) / 1000, "KB"
        server.start()
        for name, p99 in read_latencies(server, runs, samples).items():
            yield f"{name}, p99 among {len(runs):,} runs", p99, "ms"
        with uploading(server):
            for name, p99 in read_latencies(server, runs, samples).items():
                yield f"{name}, p99 during uploads", p99, "ms"
    start = time.monotonic()
    with Server(folder / "reads", "--medium-seconds", 1, checked=False):
        yield "listening after a change of bands", (time.monotonic() - start) * 1000, "ms"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100_000)
    parser.add_argument("--seconds", type=float, default=5, help="of uploading")
    parser.add_argument("--samples", type=int, default=500, help="of each read")
    options = parser.parse_args()
    heading("Stored runs")
    with tempfile.TemporaryDirectory() as folder:
        for what, figure, unit in measure(Path(folder), options.runs, options.seconds, options.samples):
            print(f"  {what:<56}{figure:>8.1f} {unit}", flush=True)


if __name__ == "__main__":
    main()
