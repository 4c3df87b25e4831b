"""The database file: who can read it, what happens when it fails, backups and retention."""
import os
import resource
import shutil
import stat

import pytest
from program import Server, unskew
from traffic import TABLE, assert_sound, fill, log_of, sql, stored_runs

PAGE_BYTES = 4096


def refusal(database):
    """What `serve` says of a database that it must leave as it is."""
    before = {path: path.read_bytes() for path in database.parent.glob("*.db*") if not path.name.endswith("-shm")}
    message = unskew("serve", "--listen", "127.0.0.1:0", "--db", database, expect=2).stderr
    assert {path: path.read_bytes() for path in before} == before
    assert str(database) in message
    return message


def permissions(folder):
    return {path.name: stat.S_IMODE(path.stat().st_mode) for path in folder.glob("*.db*")}


def test_only_its_owner_can_read_it(server):
    private = {"unskew.db": 0o600, "unskew.db-wal": 0o600, "unskew.db-shm": 0o600}
    fill(server)
    assert permissions(server.folder) == private
    server.stop()
    server.database.chmod(0o644)
    fill(server.start())
    assert permissions(server.folder) == private


def test_one_from_a_newer_version_is_refused_untouched(server):
    fill(server)
    server.stop()
    sql(server.database, "PRAGMA user_version = 999")
    assert "newer" in refusal(server.database)
    assert list(permissions(server.folder)) == ["unskew.db"]


def test_so_is_one_whose_newer_version_crashed(server):
    fill(server)
    sql(server.database, "PRAGMA user_version = 999")
    server.kill()
    assert os.path.getsize(f"{server.database}-wal") > 0
    assert "newer" in refusal(server.database)


def test_other_files_are_refused_untouched(tmp_path):
    sql(tmp_path / "other.db", "CREATE TABLE notes (text)")
    assert "another program" in refusal(tmp_path / "other.db")
    (tmp_path / "text.db").write_text("a shopping list\n" * 100)
    assert "not a database" in refusal(tmp_path / "text.db")
    assert "No such file" in refusal(tmp_path / "absent" / "unskew.db")


def test_a_second_service_is_kept_out(server):
    assert "another unskew" in refusal(server.database)
    fill(server)


def test_a_read_only_one_stops_the_start(server):
    server.stop()
    server.database.chmod(0o400)
    # Root writes anywhere, unless it gives that power up.
    server.prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    with pytest.raises(AssertionError, match="cannot open the database for writing: Permission denied"):
        server.start()
    assert server.process.returncode == 2
    server.process = None


def test_damage_is_named_and_the_service_carries_on(server):
    run_id = fill(server)
    server.stop()
    with server.database.open("r+b") as file:
        for (page,) in sql(server.database, "SELECT rootpage FROM sqlite_schema WHERE rootpage > 0"):
            os.pwrite(file.fileno(), b"\xa5" * PAGE_BYTES, (page - 1) * PAGE_BYTES)
    server.start()
    assert "damaged" in server.get(f"/v1/runs/{run_id}/advice", expect=500).detail
    assert "damaged" in server.get("/v1/plans/payments/salts", expect=500).detail
    assert "damaged" in server.post("/v1/runs", log_of("app-2"), expect=500).detail
    assert "damaged" in server.events("request")[-1]["error"]
    assert "\nunskew_database_readable 0\n" in server.get("/metrics").text
    assert "damaged" in unskew("backup", "--db", server.database, server.folder / "copy", expect=2).stderr
    assert not list(server.folder.glob("copy*"))


def test_writes_fail_whole_when_a_file_cannot_grow_and_work_again_when_it_can(server):
    run_id = fill(server)
    _, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    room = os.path.getsize(f"{server.database}-wal") + PAGE_BYTES
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room, hard))
    assert "disk is full" in server.post("/v1/runs", log_of("app-2"), expect=507).detail
    assert "disk is full" in server.post(f"/v1/hot-keys/{TABLE}", "merchant_id,count\n5,9000000\n", expect=507).detail
    assert [run["id"] for run in stored_runs(server)] == [run_id]
    assert server.get("/v1/plans/payments").json["version"] == 1
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (hard, hard))
    server.post("/v1/runs", log_of("app-2"), expect=201)
    assert_sound(server.database)


def test_backup_of_a_live_database_serves_the_same(server, tmp_path):
    paths = [f"/v1/runs/{fill(server)}/stages", "/v1/runs"]
    copy = tmp_path / "copy.db"
    unskew("backup", "copy.db", env={"UNSKEW_DB": str(server.database)}, cwd=tmp_path)
    assert permissions(tmp_path) == {"copy.db": 0o600}
    assert "exists" in unskew("backup", "--db", server.database, copy, expect=2).stderr
    restored = Server(tmp_path / "restored")
    restored.folder.mkdir()
    shutil.copy(copy, restored.database)
    with restored:
        assert [restored.get(path).json for path in paths] == [server.get(path).json for path in paths]
        assert restored.get("/v1/plans/payments").json["hot_keys"] == server.get("/v1/plans/payments").json["hot_keys"]
        restored.post("/v1/runs", log_of("app-2"), expect=201)


def test_backup_of_no_database_makes_none(tmp_path):
    assert "--db" in unskew("backup", "copy.db", cwd=tmp_path, expect=2).stderr
    assert not list(tmp_path.iterdir())
