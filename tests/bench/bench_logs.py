"""Reading event logs: beside the peers, in each container, over HTTP, and at the extremes. Needs Spark's Python."""
import functools
import http.server
import os
import resource
import sys
import tempfile
import threading
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

import large_logs  # noqa: E402
import peers  # noqa: E402
from expectations import report_of  # noqa: E402
from harness import heading, peak_mib, row, run_once, run_parts, side_by_side  # noqa: E402
from program import UNSKEW, Server  # noqa: E402

DECODE = Path(UNSKEW).parent / "decode"


def analyze(log):
    return [UNSKEW, "analyze", log, "--format", "json"]


def size_of(log):
    return f"{log.stat().st_size / 1e6:,.0f} MB"


def against_peers(log):
    heading(f"The {log.name} log, plain, {size_of(log)}")
    times = side_by_side({"unskew analyze": analyze(log), "DuckDB, its query alone": lambda: peers.duckdb_stages(log),
                          "simdjson, its reading alone": lambda: peers.simdjson_seconds(log),
                          "wc -l": ["wc", "-l", log]}, rounds=9)
    ours = times.pop("unskew analyze")
    row("unskew analyze", ours, f"{peak_mib(analyze(log)):.0f} MiB")
    for name, seconds in times.items():
        row(name, seconds, f"{seconds / ours:.1f}x our time")


def against_history_server(logs):
    heading("The History Server's replay alone")
    for log in logs:
        seconds = peers.history_server_seconds(log)
        row(log.name, seconds, f"{seconds / side_by_side({'ours': analyze(log)})['ours']:.0f}x our time")


def against_longer(label, times, *floors):
    shown = ", ".join(f"{floor} {times[floor] * 1000:.0f} ms" for floor in floors)
    row(label, times["ours"], f"{times['ours'] / max(times[floor] for floor in floors):.2f}x ({shown})")


def in_containers(log):
    forms = {codec: (large_logs.compressed(log, codec),) * 2 for codec in ("zstd", "gz", "lz4", "snappy", "lzf")}
    forms["rolling zstd"] = (large_logs.rolling(log), forms["zstd"][0])
    for kind in ("tar", "zip"):
        forms[f"{kind} of those parts"] = (large_logs.archived(log, kind), forms["zstd"][0])
    heading(f"The {log.name} log in containers, against decompression alone or the plain log, whichever is longer")
    for name, (form, stream) in forms.items():
        times = side_by_side({"ours": analyze(form), "decompression": [DECODE, stream], "plain": analyze(log)},
                             rounds=5)
        against_longer(name, times, "decompression", "plain")


class Discard(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        left, buffer = int(self.headers["Content-Length"]), memoryview(bytearray(1 << 20))
        while left:
            left -= self.rfile.readinto(buffer[:left])
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


def over_http(logs):
    heading("POST /v1/runs, stored and answered, against analyze or discarding the body, whichever is longer")
    sink = http.server.HTTPServer(("127.0.0.1", 0), Discard)
    threading.Thread(target=sink.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder, Server(folder, checked=False) as server:
        for log in logs:
            curl = ["curl", "-sSf", "--noproxy", "*", "-X", "POST", "-T", log]
            # The run is deleted after each upload, so that the next one stores it anew.
            forget = functools.partial(server.delete, f"/v1/runs/{report_of(log)['run']['id']}")
            times = side_by_side({"ours": [*curl, f"{server.url}/v1/runs"], "forget": forget, "analyze": analyze(log),
                                  "discarding": [*curl, f"http://127.0.0.1:{sink.server_port}/discard"]})
            against_longer(log.name, times, "analyze", "discarding")
    sink.shutdown()


def small_log():
    log = large_logs.small_log()
    heading("A small log")
    row(f"unskew analyze, {log.stat().st_size / 1e6:.1f} MB", side_by_side({"ours": analyze(log)}, rounds=50)["ours"])


def folder_of_logs(count=10_000):
    def cpu_seconds():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    command = [UNSKEW, "analyze", large_logs.many_logs(count)]
    heading(f"A folder of {count:,} small zstd logs")
    peak = peak_mib(command)
    before, seconds = cpu_seconds(), run_once(command)
    busy = (cpu_seconds() - before) / seconds
    row("unskew analyze", seconds, f"{busy:.2f} of {len(os.sched_getaffinity(0))} cores busy, {peak:.0f} MiB")


def growth(label, small, large):
    times = side_by_side({"small": analyze(small), "large": analyze(large)}, rounds=3)
    row(label, times["large"], f"{times['large'] / times['small']:.1f}x the time of a tenth of it, "
                               f"{peak_mib(analyze(large)):.0f} MiB")


def extremes(tasks):
    heading("Ten times the size")
    longer = large_logs.ten_times(tasks)
    growth(f"the tasks log ten times over, {size_of(longer)}", tasks, longer)
    for shape, size, label in (("tasks", 10**6, "a million tasks in one stage"), ("stages", 10**5, "100,000 stages"),
                               ("nodes", 10**4, "a plan of 10,000 nodes")):
        growth(label, large_logs.shaped(shape, size // 10), large_logs.shaped(shape, size))


def main():
    tasks, plans = large_logs.tasks_log(), large_logs.plans_log()
    run_parts({
        "peers": lambda: [against_peers(log) for log in (tasks, plans, large_logs.stream_log(10_000))],
        "history-server": lambda: against_history_server([tasks, plans]),
        "containers": lambda: in_containers(tasks),
        "http": lambda: over_http([tasks, plans, large_logs.compressed(tasks, "zstd"), large_logs.stream_log(10_000)]),
        "small": small_log,
        "folder": folder_of_logs,
        "extremes": lambda: extremes(tasks),
    })


if __name__ == "__main__":
    main()
