"""Ten million keys posted with curl, stored and answered, beside DuckDB's top-k of the same file."""
import os
import re
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import harness

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

from program import Server  # noqa: E402

KEYS, TOP, ROUNDS = 10_000_000, 20_000, 5
# A few huge counts, a long slope, and a flat tail.
COUNT = "1 + hash(i) % 20 + 1000000000 // (1 + i * 7919 % 10000019) ** 1.2"
COUNTS = f"SELECT hash(i) % 1000 * {KEYS} + i AS k, ({COUNT})::BIGINT AS count FROM range({KEYS}) t(i)"
FILES = {
    "integer keys.csv": COUNTS,
    "integer keys.csv.gz": COUNTS,
    "integer keys, ascending.csv": f"{COUNTS} ORDER BY count",
    "32-character keys.csv": f"SELECT md5(k::VARCHAR) AS k, count FROM ({COUNTS})",
    "integer keys.jsonl": COUNTS,
}


def compare(server, path):
    def top_k():
        return duckdb.sql(f"SELECT k, count FROM '{path}' ORDER BY count DESC LIMIT {TOP}").fetchall()

    post = ["curl", "-sSf", "-X", "POST", "-T", path, f"{server.url}/v1/hot-keys/bench"]

    def cpu_seconds():
        """So far: of the service, of curl, and of DuckDB."""
        ticks = Path(f"/proc/{server.process.pid}/stat").read_text().split()[13:15]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), sum(os.times()[2:4]), time.process_time()

    before = cpu_seconds()
    seconds = harness.side_by_side({"unskew": post, "DuckDB": top_k}, rounds=ROUNDS)
    service, curl, peer = [1000 * (end - start) / (ROUNDS + 1) for start, end in zip(before, cpu_seconds())]
    ours = server.get("/v1/hot-keys/bench", limit=100).json["head"]
    assert [(entry["key"], entry["rows"]) for entry in ours] == top_k()[:100]
    harness.row(path.name, seconds["unskew"],
                f"{seconds['DuckDB'] / seconds['unskew']:.1f}x DuckDB ({seconds['DuckDB'] * 1000:.0f} ms); "
                f"CPU {service:.0f} + {curl:.0f} ms for curl, against {peer:.0f} ms")


def main():
    harness.heading(f"Counts of {KEYS:,} keys, posted, beside a warm DuckDB's top-k")
    with tempfile.TemporaryDirectory() as folder, Server(folder, checked=False) as server:
        for name, query in FILES.items():
            path = Path(folder) / name
            duckdb.sql(f"COPY ({query}) TO '{path}' (FORMAT {'json' if 'json' in name else 'csv'})")
            compare(server, path)
            path.unlink()
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]
        print(f"  the service's peak memory: {int(peak) / 1024:.0f} MiB")


if __name__ == "__main__":
    main()
