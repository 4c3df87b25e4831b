"""A stream of 100,000 micro-batches: read from its file, posted, and then asked about."""
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

import large_logs  # noqa: E402
from harness import heading, memory_mib, peak_mib, row, run_once, side_by_side  # noqa: E402
from program import UNSKEW, Server  # noqa: E402
from stream_log import StreamLog  # noqa: E402

BATCHES, CLIENTS = 100_000, 8
READS = {"advice": "advice", "gate, against the run before": "gate?baseline=previous",
         "comparison with it": "compare?baseline=previous",
         "100 stages from the middle": f"stages?limit=100&offset={BATCHES}"}


def post(server, log):
    curl = ["curl", "-sSf", "--noproxy", "*", "-X", "POST", "-T", log, f"{server.url}/v1/runs"]
    return json.loads(subprocess.check_output(curl))


def post_earlier_run(server):
    """As long, and skewed in every batch, which is the most that a report can have to add up."""
    pieces = StreamLog().pieces(BATCHES, heat=lambda batch: 1 + batch % 7 / 10)
    head = next(pieces).replace(b'"Timestamp":179', b'"Timestamp":178')
    report = server.post("/v1/runs", (piece for part in ([head], pieces) for piece in part)).json
    assert report["findings"][0]["occurrences"] == BATCHES


def read_stored(server, run_id):
    for name, path in READS.items():
        def ask(_=None):
            assert server.get(f"/v1/runs/{run_id}/{path}", expect="any").status in (200, 409)

        server.restart()
        first, usual = run_once(ask), side_by_side({"read": ask}, rounds=20)["read"]
        alone = memory_mib(server.process)
        with ThreadPoolExecutor(CLIENTS) as pool:
            list(pool.map(ask, range(10 * CLIENTS)))
        row(name, usual, f"the first {first * 1000:.1f} ms; the service's peak {alone:.0f} MiB, "
                         f"and {memory_mib(server.process):.0f} MiB with {CLIENTS} clients")


def main():
    log = large_logs.stream_log(BATCHES)
    heading(f"A stream of {BATCHES:,} micro-batches, {log.stat().st_size / 1e9:.1f} GB")
    analyze = [UNSKEW, "analyze", log, "--format", "json"]
    row("unskew analyze", side_by_side({"ours": analyze}, rounds=3)["ours"], f"{peak_mib(analyze):.0f} MiB")
    with tempfile.TemporaryDirectory() as folder, Server(folder, checked=False) as server:
        reports = []
        seconds = run_once(lambda: reports.append(post(server, log)))
        assert reports[0]["findings"][0]["occurrences"] == BATCHES // 100
        peak = memory_mib(server.process)
        server.restart()
        row("POST /v1/runs", seconds, f"{peak:.0f} MiB; {server.database.stat().st_size / 1e6:.0f} MB stored")
        post_earlier_run(server)
        read_stored(server, reports[0]["run"]["id"])


if __name__ == "__main__":
    main()
