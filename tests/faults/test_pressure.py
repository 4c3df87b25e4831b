"""Bombs, floods and a full disk: each is answered, within a bound on memory, by a service that carries on."""
import gzip
import itertools
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from program import UNSKEW, Server
from traffic import EXAMPLE, assert_sound, example_log, fill, log_of, peak_mebibytes, stored_runs

MIB = 2 ** 20
UPLOADS, UPLOAD_MEBIBYTES = 32, 100
FLOOD_CAP_MEBIBYTES = 128  # as docs/limits.md states
LINE_CAP_MEBIBYTES = 512 + 128


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path) as running:
        yield running
        running.post("/v1/runs", log_of("app-afterwards"), expect=201)


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


def log_start():
    return b"".join(example_log().splitlines(keepends=True)[:5])


@pytest.mark.parametrize("compress, filler, mebibytes, cap", [
    (zstd, b"\n", 1_000_000, 64), (zstd, b"a", 1_000_000, LINE_CAP_MEBIBYTES),
    (gzip.compress, b"a", 20_000, LINE_CAP_MEBIBYTES),
], ids=["terabyte of lines", "terabyte in a line", "gzip line"])
def test_decompression_bomb(server, compress, filler, mebibytes, cap):
    bomb = compress(log_start()) + compress(filler * 50 * MIB) * (mebibytes // 50)
    assert "--max-" in server.post("/v1/runs", bomb, expect=413).detail
    assert peak_mebibytes(server) < cap
    assert stored_runs(server) == []


@pytest.mark.parametrize("event", ["SparkListenerTaskEnd", "SparkListenerJobStart",
                                   "org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart"])
def test_line_nested_a_million_deep(server, event):
    nested = '{"children":[' * 500_000 + "]}" * 500_000
    log = log_start() + f'{{"Event":"{event}","executionId":0,"sparkPlanInfo":{nested}}}\n'.encode()
    assert "--max-nesting" in server.post("/v1/runs", log, expect=413).detail
    assert peak_mebibytes(server) < 64


def test_other_documents_nested_a_million_deep(server):
    nested = "[" * 1_000_000 + "]" * 1_000_000
    assert server.put("/v1/plans/deep", f'{{"keys":{nested}}}', expect="any").status in (413, 422)
    assert server.post("/v1/hot-keys/deep", f'{{"keys":{nested}}}', expect="any").status in (413, 422)
    assert peak_mebibytes(server) < 64


def long_log(app_id):
    """The example in pieces, with its tasks' ends repeated."""
    lines = log_of(app_id).splitlines(keepends=True)
    at = max(place for place, line in enumerate(lines) if b"SparkListenerTaskEnd" in line)
    block = lines[at] * (MIB // len(lines[at]))
    return itertools.chain([b"".join(lines[:at])], itertools.repeat(block, UPLOAD_MEBIBYTES), [b"".join(lines[at:])])


def test_flood_of_large_uploads(server):
    together = threading.Barrier(UPLOADS + 1)

    def upload(number):
        log = long_log(f"app-{number}")
        together.wait()
        return server.post("/v1/runs", log, expect="any")

    with ThreadPoolExecutor(UPLOADS) as pool:
        pending = [pool.submit(upload, number) for number in range(UPLOADS)]
        together.wait()
        while not all(future.done() for future in pending):
            server.get("/healthz")
            server.get("/v1/runs")
    replies = [future.result() for future in pending]
    stored = [reply.json["run"]["id"] for reply in replies if reply.status == 201]
    assert len(stored) >= 8
    assert all(reply.status == 201 or (reply.status == 429 and reply.headers["Retry-After"]) for reply in replies)
    assert sorted(stored) == sorted(run["id"] for run in stored_runs(server))
    print(f"{len(stored)} of {UPLOADS} stored; peak {peak_mebibytes(server):.0f} MiB")
    assert peak_mebibytes(server) < FLOOD_CAP_MEBIBYTES


def test_full_disk(tmp_path):
    """The service gets a small disk in a mount namespace of its own, which this test reaches through /proc."""
    disk = tmp_path / "disk"
    disk.mkdir()
    prefix = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=4m none "$0" && exec "$@"', disk]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode != 0:
        pytest.skip("this system allows no mount namespace")
    server = Server(tmp_path, env={"TMPDIR": str(disk)}, prefix=prefix)
    server.database = disk / "unskew.db"
    with server:
        run_id = fill(server)
        ballast = Path(f"/proc/{server.process.pid}/root{disk}/ballast")
        with pytest.raises(OSError, match="No space"):
            ballast.write_bytes(os.urandom(4 * MIB))
        assert "disk is full" in server.post("/v1/runs", log_of("app-2"), expect=507).detail
        archive = EXAMPLE.parents[2] / "containers" / "eventLogs-local-1798881354283.zip"
        assert "No space" in server.post("/v1/runs", archive, expect=507).detail
        assert "No space" in server.post("/v1/plans/payments/validations", form={"left": "a\n1\n"}, expect=507).detail
        assert [run["id"] for run in stored_runs(server)] == [run_id]
        server.get("/v1/plans/payments/salts")

        ballast.unlink()
        server.post("/v1/runs", log_of("app-2"), expect=201)
        inside = ["nsenter", "--target", str(server.process.pid), "--user", "--mount", "--preserve-credentials"]
        subprocess.run([*inside, UNSKEW, "backup", "--db", server.database, tmp_path / "copy.db"], check=True)
    assert_sound(tmp_path / "copy.db")
