"""After any stop on a disk that is really full, reads and backup work, and writes resume once there is room."""
import subprocess
from pathlib import Path

import pytest
from program import UNSKEW, Server
from traffic import assert_sound, fill, log_of, sql, stored_runs


@pytest.fixture
def small_disk(tmp_path):
    """The disk's path inside a mount namespace of its own, the same from outside, and how to run a command inside."""
    disk = tmp_path / "disk"
    disk.mkdir()
    script = 'mount -t tmpfs -o size=4m,nr_inodes=20 none "$0" && echo mounted && exec cat'
    with subprocess.Popen(["unshare", "-rm", "sh", "-c", script, disk], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this system allows no mount namespace")
        inside = ["nsenter", "--target", str(holder.pid), "--user", "--mount", "--preserve-credentials"]
        yield disk, Path(f"/proc/{holder.pid}/root{disk}"), inside


def use_up_blocks(disk):
    with pytest.raises(OSError, match="No space"), (disk / "ballast").open("ab", buffering=0) as ballast:
        while True:
            ballast.write(bytes(4096))


def use_up_inodes(disk):
    with pytest.raises(OSError, match="No space"):
        for number in range(100):
            (disk / f"ballast-{number}").touch()


@pytest.mark.parametrize("full_before, how, use_up", [
    (False, "stop", use_up_blocks), (True, "stop", use_up_blocks), (True, "kill", use_up_blocks),
    (False, "stop", use_up_inodes)])
def test_start_on_a_full_disk(tmp_path, small_disk, full_before, how, use_up):
    disk, seen_from_here, inside = small_disk
    server = Server(tmp_path, prefix=inside)
    server.database = disk / "unskew.db"
    with server:
        run_id = fill(server)
        if full_before:
            use_up(seen_from_here)
        getattr(server, how)()
    for index in seen_from_here.glob("*-shm"):
        index.write_bytes(b"")  # SQLite does so too, and another program may take the room before it grows again
    use_up(seen_from_here)

    def back_up(name):
        subprocess.run([*inside, UNSKEW, "backup", "--db", server.database, tmp_path / name], check=True)
        assert_sound(tmp_path / name)
        assert sql(tmp_path / name, "SELECT id FROM runs") == [(run_id,)]

    back_up("stopped.db")
    with server:
        assert [run["id"] for run in stored_runs(server)] == [run_id]
        server.post("/v1/runs", log_of("app-2"), expect=507)
        server.get("/v1/plans/payments/salts")
        back_up("serving.db")
        for ballast in seen_from_here.glob("ballast*"):
            ballast.unlink()
        server.post("/v1/runs", log_of("app-2"), expect=201)
        assert len(stored_runs(server)) == 2
