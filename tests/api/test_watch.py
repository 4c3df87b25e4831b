"""`serve --watch` reads each log of a folder once."""
import os
import shutil

import pytest
from eventlog import Log
from following import QUICKLY, logs_read, settled, source
from program import unskew, wait_until
from test_containers import CONTAINERS, ROLLING, tar
from test_operations import metrics
from traffic import log_of, stored_runs


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "events").mkdir()
    return tmp_path / "events"


@pytest.fixture
def server(start_server, folder):
    return start_server("--watch", folder, *QUICKLY)


def put(path, content):
    """Makes the file appear whole, and old enough for a fault in it to be reported at once."""
    path.parent.mkdir(parents=True, exist_ok=True)
    hidden = path.with_name(".copy")
    hidden.write_bytes(content)
    os.utime(hidden, (1e9, 1e9))
    hidden.rename(path)


def test_every_form_is_found_and_a_restart_rereads_nothing(server, folder):
    put(folder / "app-1", log_of("app-1"))
    put(folder / "team" / "2027" / os.fsdecode(b"Export \xff.json"), log_of("app-2"))
    put(folder / "build.tar", tar({name: log_of(name) for name in ("app-3", "app-4")}))
    shutil.copytree(ROLLING, folder / ROLLING.name)
    put(folder / "README.md", b"Spark writes here")
    (folder / "team" / "loop").symlink_to(folder)
    os.mkfifo(folder / "pipe")
    state = settled(server)
    assert (state["logs"], state["errors"], state["error"]) == (4, [], None)
    assert [run["complete"] for run in stored_runs(server)] == [True] * 5

    server.delete(f"/v1/runs/{stored_runs(server)[0]['id']}")
    wait_until(lambda: len(set(logs_read(server))) == 4)
    server.kill()
    settled(server.start())
    assert logs_read(server) == [] and len(stored_runs(server)) == 4


def test_an_unfinished_log_is_read_again_only_as_it_grows(server, folder):
    log, path = log_of("app-1"), folder / "app-1.inprogress"
    path.touch()
    assert settled(server)["errors"] == []
    put(path, log[:len(log) // 2])
    settled(server)
    path.touch()
    settled(server)
    assert logs_read(server) == ["app-1"] and not stored_runs(server)[0]["complete"]
    put(path, log)
    path.rename(folder / "app-1")
    assert settled(server)["logs"] == 1
    assert [run["complete"] for run in stored_runs(server)] == [True]


def test_a_finished_log_wins_over_its_unfinished_copy(server, folder):
    put(folder / "app-1", log_of("app-1"))
    put(folder / "app-1.inprogress", b"")
    assert (settled(server)["errors"], logs_read(server)) == ([], ["app-1"])


def yarn_parts(folder):
    """A log in three parts, which gives another run's id without the first."""
    made = Log(app_id="application_1_0001")
    made.events[-1]["App Attempt ID"] = "1"
    lines = made.join([1000] * 4).text().splitlines(keepends=True)
    name = "application_1_0001_1"
    return [(folder / f"eventlog_v2_{name}" / f"events_{number}_{name}", b"".join(part))
            for number, part in enumerate([lines[:30], lines[30:-1], lines[-1:]], 1)]


def test_parts_that_arrive_out_of_order_make_one_run(server, folder):
    for left, (path, content) in reversed(list(enumerate(yarn_parts(folder)))):
        put(path, content)
        settled(server)
        assert [run["complete"] for run in stored_runs(server)] == [[True], [False], []][left]


@pytest.mark.parametrize("parts_at_first", [2, 3])
def test_a_log_whose_oldest_part_is_cleaned_away_stays_one_run(server, folder, parts_at_first):
    parts = yarn_parts(folder)
    for path, content in parts[:parts_at_first]:
        put(path, content)
    settled(server)
    [run] = stored_runs(server)
    parts[0][0].unlink()
    settled(server)
    put(*parts[2])
    settled(server)
    assert [stored["id"] for stored in stored_runs(server)] == [run["id"]]


def test_a_bad_file_is_reported_once_and_stops_nothing(server, folder):
    put(folder / "app-0.zstd", b"\0\1\2" * 99)
    put(folder / "app-1", log_of("app-1"))
    settled(server)
    [error] = settled(server)["errors"]
    assert error["log"] == "app-0.zstd" and "binary data" in error["detail"]
    assert len(server.events("log_unreadable")) == len(stored_runs(server)) == 1
    found = {series.split("{")[0]: value for series, value in metrics(server).items()}
    assert [found[f"unskew_source_{name}"] for name in ("up", "logs", "unreadable_logs", "reads_total")] == [1, 2, 1, 2]

    assert settled(server.restart())["errors"] == [error] and not server.events("log_unreadable")
    put(folder / "app-0.zstd", next(CONTAINERS.glob("*.zstd")).read_bytes())
    wait_until(lambda: not source(server)["errors"] and len(stored_runs(server)) == 2)


def test_a_raised_limit_lets_a_refused_log_in(start_server, folder):
    put(folder / "app-1", log_of("app-1"))
    server = start_server("--watch", folder, "--max-stages", 1, *QUICKLY)
    assert "--max-stages" in settled(server)["errors"][0]["detail"]
    server.stop()
    server = start_server("--watch", folder, *QUICKLY)
    wait_until(lambda: stored_runs(server) and not source(server)["errors"])


def test_a_folder_that_goes_away_lags_and_is_not_reread(server, folder):
    put(folder / "app-1", log_of("app-1"))
    settled(server)
    away = folder.rename(folder.with_name("away"))
    assert "No such file" in wait_until(lambda: (state := source(server))["lag_ms"] > 200 and state["error"])
    away.rename(folder)
    wait_until(lambda: server.events("source_recovered"))
    settled(server)
    assert logs_read(server) == ["app-1"] and len(server.events("source_failed")) == 1


def test_the_service_may_keep_its_own_files_in_the_folder(start_server, tmp_path):
    put(tmp_path / "app-1", log_of("app-1"))
    server = start_server(*QUICKLY, env={"UNSKEW_WATCH": tmp_path.as_uri()})
    wait_until(lambda: stored_runs(server))
    assert source(server)["errors"] == []
    with open("/proc/locks") as locks:
        assert any("POSIX" in line and f":{server.database.stat().st_ino} " in line for line in locks)


def test_flags_replace_the_variable(start_server, folder, tmp_path):
    server = start_server("--watch", folder, "--watch", f"{folder}/", env={"UNSKEW_WATCH": str(tmp_path / "absent")})
    assert [state["location"] for state in server.get("/v1/sources").json["sources"]] == [str(folder)]


@pytest.mark.parametrize("flags, complaint", [
    (["--watch", "absent"], "absent: No such file"), (["--watch", "s3a://bucket/logs"], "use --history-server"),
    (["--watch-seconds", "0"], "from 0.01"), (["--watch-seconds", "5m"], "from 0.01"),
    (["--history-server", "history:18080"], "http://")])
def test_a_mistake_stops_the_start(tmp_path, flags, complaint):
    assert complaint in unskew("serve", *flags, cwd=tmp_path, expect=2).stderr
