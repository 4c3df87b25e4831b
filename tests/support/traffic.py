"""What the tests of the service as a whole send to it, and how they look inside afterwards."""
import contextlib
import functools
import re
import sqlite3
import subprocess
from pathlib import Path

from reruns import lab_events, lab_path

CASE = "join_below_threshold"
EXAMPLE = lab_path(CASE)
COUNTS = EXAMPLE.with_name("key_counts.csv")
TABLE = "payments.merchant_id"
SPEC = {
    "join_type": "inner", "partitions": 64, "strategy": "salt", "keys": [{"name": "merchant_id", "type": "bigint"}],
    "left": {"table": "payments", "hot_keys": TABLE, "row_id": ["payment_id"]},
    "right": {"table": "merchants", "rows": 2000000},
}


@functools.cache
def example_log():
    return b"".join(line for line, _ in lab_events(CASE))


def log_of(app_id):
    """The example, as another application's."""
    original = re.search(rb'"App ID":"([^"]+)"', example_log())[1]
    return example_log().replace(original, app_id.encode())


def fill(server):
    """Stores one of everything, and returns the run's id."""
    run_id = server.post("/v1/runs", EXAMPLE, job="nightly", label="branch:main").json["run"]["id"]
    server.post(f"/v1/hot-keys/{TABLE}", COUNTS)
    server.put("/v1/plans/payments", SPEC)
    return run_id


def begin_upload(server, start=b"", length=None, method="POST", path="/v1/runs"):
    """Sends the headers and the first bytes of a body, in chunks if it has no `length`. Returns the connection."""
    connection = server.connect()
    connection.putrequest(method, path)
    if server.token:
        connection.putheader("Authorization", f"Bearer {server.token}")
    connection.putheader(*(("Transfer-Encoding", "chunked") if length is None else ("Content-Length", length)))
    connection.endheaders(b"%x\r\n%s\r\n" % (len(start), start) if length is None and start else start)
    return connection


def make_certificate(folder):
    cert, key = folder / "cert.pem", folder / "key.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key],
                   check=True, capture_output=True)
    return cert, key


def stored_runs(server):
    runs, page = [], "/v1/runs?limit=1000"
    while page:
        reply = server.get(page).json
        runs, page = runs + reply["runs"], reply["next"]
    return runs


def sql(database, statement):
    with contextlib.closing(sqlite3.connect(database, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def assert_sound(database):
    assert sql(database, "PRAGMA integrity_check") == [("ok",)]
    assert sql(database, "PRAGMA foreign_key_check") == []


def peak_mebibytes(server):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]) / 1024
