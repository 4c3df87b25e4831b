"""Retention keeps what is in use, and what it deletes is gone from every file."""
import contextlib
import sqlite3

from eventlog import Log
from program import wait_until
from traffic import COUNTS, EXAMPLE, SPEC, TABLE, log_of, sql, stored_runs

DAY_MS = 24 * 3600 * 1000
SECRET = "customer-4f9a-secret"


def post(server, number, name="nightly", ends=True, **query):
    """Posts a run that started on day `number`, and returns its id."""
    log = Log(app_id=f"app-{number}")
    log.now += int(number * DAY_MS)
    log.events[-1].update({"App Name": name, "Timestamp": log.now})
    log.submit(1)
    log.task(0)
    log.complete()
    return server.post("/v1/runs", log.text(ends), expect="any", **query).json["run"]["id"]


def after_a_year(server):
    """Ages all that is stored, and starts again with a retention of 30 days. Returns what was deleted."""
    server.stop()
    for table, columns in [("runs", ["stored_ms"]), ("snapshots", ["taken_ms"]),
                           ("plan_versions", ["created_ms", "counted_ms"])]:
        for name in columns:
            sql(server.database, f"UPDATE {table} SET {name} = {name} - {365 * DAY_MS}")
    server.flags = ["--retain-days", "30"]
    server.start()
    return wait_until(lambda: server.events("expired"))[0]


def ids(server):
    return {run["id"] for run in stored_runs(server)}


def files_with(server, text):
    return [path.name for path in server.folder.glob("unskew.db*") if text.encode() in path.read_bytes()]


def test_only_what_is_old_is_deleted(server):
    post(server, 1)
    assert after_a_year(server)["runs"] == 1
    young = post(server, 2)
    server.stop()
    server.start().stop()
    assert ids(server.start()) == {young} and not server.events("expired")


def test_the_baseline_of_each_label_stays(server):
    post(server, 1, label="branch:main")
    whole = post(server, 2, label="branch:main")
    crashed = post(server, 3, ends=False, label="branch:main")
    branch = post(server, 4, label="branch:fix")
    after_a_year(server)
    assert ids(server) == {whole, crashed, branch}
    assert server.get(f"/v1/runs/{branch}/gate", baseline="branch:main").json["rules"]["baseline_run"] == whole


def test_each_application_of_a_job_has_its_baseline(server):
    weekly, _, daily = (post(server, day, name=name, job="ci", label="branch:main")
                        for day, name in [(1, "weekly"), (4, "daily"), (5, "daily")])
    dated = [post(server, day, name=f"etl {day}", job="etl", label="branch:main") for day in range(10, 22)]
    build = [post(server, 30 + step / 100, name=f"step {step}", job="big", label="branch:main") for step in range(12)]
    after_a_year(server)
    assert ids(server) == {weekly, daily, *dated[-10:], *build}


def test_a_job_that_fetches_its_settings_keeps_them(server):
    post(server, 1, name="other")
    server.post("/v1/runs", EXAMPLE, job="monthly")
    settings = server.get("/v1/jobs/monthly/settings").text
    after_a_year(server)
    assert server.get("/v1/jobs/monthly/settings").text == settings


def test_a_job_that_runs_rarely_keeps_its_cures(server):
    post(server, 1)
    newest = post(server, 2)
    server.stop()
    sql(server.database,
        "INSERT INTO cures (job, id, version, seen_ms, is_served, record) VALUES ('nightly', 'a-join', 1, 0, 1, '{}')")
    after_a_year(server)
    assert ids(server) == {newest} and sql(server.database, "SELECT id FROM cures") == [("a-join",)]


def test_a_label_with_a_value_for_each_run_does_not_keep_them_all(server):
    runs = [post(server, day, label=f"commit:{day}") for day in range(14)]
    server.get(f"/v1/runs/{runs[-1]}/gate", baseline="commit:0")
    server.get(f"/v1/runs/{runs[-1]}/compare", baseline=runs[2])
    after_a_year(server)
    assert ids(server) == {runs[0], runs[2], *runs[-10:]}


def test_a_job_that_is_gated_on_its_previous_run_keeps_one(server):
    post(server, 1, baseline="previous")
    newest = post(server, 2, baseline="previous")
    after_a_year(server)
    assert ids(server) == {newest}


def test_the_run_that_a_plan_rests_on_stays(server):
    server.post("/v1/runs", log_of("app-earlier"))
    report = server.post("/v1/runs", EXAMPLE).json
    spec = {"finding": report["findings"][0]["id"]}
    server.put("/v1/plans/payments", spec)
    newest = [server.post("/v1/runs", log_of(app_id)).json["run"]["id"] for app_id in ("app-later", "app-last")][-1]
    after_a_year(server)
    assert ids(server) == {report["run"]["id"], newest}
    server.put("/v1/plans/payments", spec)


def test_expired_keys_leave_old_plan_versions_and_every_file(server):
    spec = {**SPEC, "keys": [{"name": "merchant_id", "type": "string"}]}
    for hot in (SECRET, "another"):
        cold = "".join(f"key-{number},1000\n" for number in range(500))
        server.post(f"/v1/hot-keys/{TABLE}", f"merchant_id,count\n{hot},9000000\n{cold}")
        server.put("/v1/plans/payments", spec)
    assert SECRET in server.get("/v1/plans/payments/salts", version=1).text
    expired = after_a_year(server)
    assert (expired["snapshots"], expired["plan_versions"]) == (1, 1)
    server.get("/v1/plans/payments/salts", version=1, expect=404)
    assert "another" in server.get("/v1/plans/payments/salts").text
    assert files_with(server, SECRET) == []


def test_a_deletion_on_request_empties_the_wal(server):
    server.post(f"/v1/hot-keys/{TABLE}", COUNTS)
    run_id = post(server, 1, name=SECRET)
    assert files_with(server, SECRET)
    server.delete(f"/v1/runs/{run_id}")
    assert files_with(server, SECRET) == []


def test_a_long_read_only_delays_that(server):
    run_id = post(server, 1, name=SECRET)
    with contextlib.closing(sqlite3.connect(server.database, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM runs").fetchall()
        server.delete(f"/v1/runs/{run_id}")
        post(server, 2)
    wait_until(lambda: files_with(server, SECRET) == [])
