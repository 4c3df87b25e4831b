"""A service that is killed again and again while it follows loses no run, doubles none, and rereads little."""
import random
import time

import pytest
from eventlog import Log
from following import QUICKLY, History, logs_read, settled
from program import Server, wait_until
from traffic import assert_sound, stored_runs

KILLS, LOGS_A_KILL = 40, 15


@pytest.mark.parametrize("flag", ["--watch", "--history-server"])
def test_kills_while_following(tmp_path, flag):
    chance, folder, read = random.Random(1), tmp_path / "events", []
    folder.mkdir()
    names = [f"app-{number}" for number in range(KILLS * LOGS_A_KILL)]
    with History() as history, Server(tmp_path / "service", flag, folder if flag == "--watch" else history.url,
                                      *QUICKLY, env={"no_proxy": "*"}) as server:
        for first in range(0, len(names), LOGS_A_KILL):
            server.kill()
            read += logs_read(server)
            for name in names[first:first + LOGS_A_KILL]:
                log = Log(app_id=name).join([1000] * 8).text()
                (folder / name).write_bytes(log)
                history.put(name, log)
            server.start()
            wait_until(lambda: logs_read(server))
            time.sleep(chance.random() / 100)
        settled(server)
        assert sorted(run["app_id"] for run in stored_runs(server)) == sorted(names)
        read += logs_read(server)
    assert len(read) == len(set(read))
    assert sum(name.startswith("app-") for name in history.asked) <= len(names) + KILLS
    assert_sound(server.database)
