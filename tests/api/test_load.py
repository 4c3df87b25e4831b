"""Costly requests are bounded, and stop when nobody waits for them."""
import os
import select
import signal
import subprocess
from pathlib import Path

import pytest
from program import UNSKEW, multipart, wait_until
from samples import REFERENCE_SPEC, as_csv
from traffic import EXAMPLE, assert_sound, begin_upload, fill, log_of, stored_runs

PATH = "/v1/plans/slow/validations"
LONG_CONDITION = "i IN (" + ", ".join(str(-number) for number in range(1, 101)) + ")"


def samples(rows):
    return {"left": as_csv("i k", [(i, 7) for i in range(rows)]), "right": as_csv("j k", [(j, 7) for j in range(rows)])}


def put_slow_plan(server):
    server.put("/v1/plans/slow", {**REFERENCE_SPEC, "condition": LONG_CONDITION})


def cpu_seconds(server):
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def begin_endless_validation(server):
    """It would take hours. Returns its connection once it is at work."""
    body, headers = multipart(samples(40_000))
    before, connection = cpu_seconds(server), server.connect()
    connection.request("POST", PATH, body, headers)
    wait_until(lambda: cpu_seconds(server) > before + 0.2 or select.select([connection.sock], [], [], 0)[0])
    return connection


@pytest.fixture
def lenient(start_server):
    server = start_server("--max-kernel-steps", "1T", "--max-heavy-requests", 2)
    put_slow_plan(server)
    return server


def test_the_length_of_a_condition_counts(server):
    put_slow_plan(server)
    detail = server.post(PATH, form=samples(2000), expect=413).detail
    assert "100 comparisons on each of 4,000,000 pairs" in detail and "--max-kernel-steps" in detail
    server.post(PATH, form=samples(20))


def test_a_validation_stops_when_its_client_leaves(lenient):
    begin_endless_validation(lenient).close()
    wait_until(lambda: [event for event in lenient.events("request") if event["status"] == 499])
    assert lenient.get(PATH).json["validations"] == []
    lenient.post(PATH, form=samples(20))


def test_a_second_signal_stops_a_validation(lenient):
    connection = begin_endless_validation(lenient)
    lenient.process.send_signal(signal.SIGTERM)
    wait_until(lambda: lenient.events("draining"))
    lenient.stop()
    assert lenient.events("stopped")
    connection.close()


def test_validations_leave_room_for_uploads(lenient):
    connection = begin_endless_validation(lenient)
    assert "validations are under way" in lenient.post(PATH, form=samples(20), expect=429).detail
    lenient.post("/v1/runs", EXAMPLE, expect=201)
    connection.close()


def test_a_whole_upload_is_stored_though_its_client_has_left(server):
    log = log_of("app-1")
    begin_upload(server, log, len(log)).close()
    wait_until(lambda: stored_runs(server))


def test_reads_of_reports_are_limited_and_hold_up_no_upload(start_server):
    server = start_server("--max-heavy-requests", 1)
    advice = f"/v1/runs/{fill(server)}/advice"
    holder = begin_upload(server, length=1, method="GET", path=advice)
    refusal = wait_until(lambda: (reply := server.get(advice, expect="any")).status == 429 and reply)
    assert "reads of reports" in refusal.detail and refusal.headers["Retry-After"]
    server.post("/v1/runs", log_of("app-2"), expect=201)
    server.get("/v1/runs")
    holder.close()
    server.get(advice)


@pytest.mark.parametrize("how", ["stop", "kill"])
def test_reads_and_backup_start_where_no_file_can_grow(server, tmp_path, how):
    run_id = fill(server)
    getattr(server, how)()
    server.prefix = ["prlimit", "--fsize=16000:"]
    server.start()
    assert [run["id"] for run in stored_runs(server)] == [run_id]
    server.get(f"/v1/runs/{run_id}/gate", baseline="previous", fail_on="high")
    assert "disk is full" in server.post("/v1/runs", log_of("app-2"), expect=507).detail
    server.get("/v1/plans/payments/salts")
    subprocess.run([UNSKEW, "backup", "--db", server.database, tmp_path / "copy.db"], check=True)
    assert_sound(tmp_path / "copy.db")

    subprocess.run(["prlimit", "--pid", str(server.process.pid), "--fsize=unlimited:"], check=True)
    server.post("/v1/runs", log_of("app-2"), expect=201)
    assert len(stored_runs(server)) == 2
