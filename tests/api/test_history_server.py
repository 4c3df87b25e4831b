"""`serve --history-server`, against a stand-in that can misbehave."""
import base64
import threading
import time

import pytest
from eventlog import Log
from following import QUICKLY, History, settled, source, zip_of
from program import wait_until
from traffic import log_of, stored_runs


@pytest.fixture
def history():
    with History() as running:
        yield running


@pytest.fixture
def follow(start_server, history):
    def start(*flags, url=history.url, **variables):
        return start_server("--history-server", url, *QUICKLY, *flags, env={"no_proxy": "*", **variables})
    return start


def small_log(name, ended=True):
    app_id, _, attempt = name.partition("/")
    log = Log(app_id=app_id)
    log.events[-1]["App Attempt ID"] = attempt or None
    return log.text(ended)


def downloads(history):
    return [name for name in history.asked if not name.startswith("status=")]


def test_each_attempt_is_read_once_and_a_running_one_as_it_grows(history, follow):
    history.put("yarn_1/1", small_log("yarn_1/1", ended=False), end_ms=-1)
    history.put("yarn_1/2", small_log("yarn_1/2"))
    history.put("app-2", log_of("app-2")[:200_000], end_ms=-1)
    server = follow(url=history.url + "/api/v1/applications/")
    settled(server)
    history.put("app-2", log_of("app-2"))
    settled(server)
    settled(server.restart())
    assert sorted(downloads(history)) == ["app-2", "app-2", "yarn_1/1", "yarn_1/2"]
    assert sorted((run["app_id"], run["complete"]) for run in stored_runs(server)) == [
        ("app-2", True), ("yarn_1", False), ("yarn_1", True)]


@pytest.mark.parametrize("end_of", [lambda number: 1_700_000_000_000 + number // 3 * 60_001, lambda _: 1, lambda _: -1],
                         ids=["pages", "all ended together", "all running"])
def test_a_long_list_is_seen_whole(history, follow, end_of):
    for number in range(1100):
        history.put(f"app-{number}", b"", end_of(number))
        history.faults[f"app-{number}"] = [lambda handler: handler.answer(503, Retry_After=60)]
    server = follow()
    assert wait_until(lambda: source(server)["logs"]) == 1100


def test_later_listings_stop_at_what_ended_long_ago(history, follow):
    for number in range(1100):
        history.put(f"app-{number}", b"", 1_700_000_000_000 + number * 60_000)
        history.faults[f"app-{number}"] = [lambda handler: handler.answer(404)] * 9
    server = follow()
    wait_until(lambda: sum("running" in query for query in history.asked) > 2)
    assert sum("maxEndDate" in query for query in history.asked) == 2 and source(server)["logs"] == 1100


@pytest.mark.parametrize("authorization, variables", [
    ("Bearer s3cret", {"UNSKEW_HISTORY_SERVER_TOKEN": "s3cret\n"}),
    ("Basic " + base64.b64encode(b"ada:s3cret").decode(),
     {"UNSKEW_HISTORY_SERVER_USER": "ada", "UNSKEW_HISTORY_SERVER_PASSWORD": "s3cret"}),
    ("Basic " + base64.b64encode(b"ada:s3cret").decode(), {})], ids=["token", "user", "user in the URL"])
def test_credentials_are_sent_and_never_shown(history, follow, authorization, variables):
    history.put("app-1", small_log("app-1"))
    history.authorization = "another"
    server = follow(url=history.url if variables else history.url.replace("//", "//ada:s3cret@"), **variables)
    assert "status 401" in wait_until(lambda: source(server)["error"])
    history.authorization = authorization
    wait_until(lambda: stored_runs(server))
    assert "s3cret" not in server.log + server.get("/v1/sources").text + server.get("/metrics").text


def test_a_redirect_to_another_server_gets_no_token(history, follow):
    with History() as other:
        other.put("app-1", small_log("app-1"))
        history.put("app-1", b"")
        history.authorization = "Bearer s3cret"
        history.faults["app-1"] = [lambda handler: handler.answer(302, Location=other.url + handler.path)]
        server = follow(UNSKEW_HISTORY_SERVER_TOKEN="s3cret")
        wait_until(lambda: stored_runs(server))


@pytest.mark.parametrize("fault", [
    lambda handler: handler.answer(500), lambda handler: handler.answer(503), lambda handler: handler.answer(404),
    lambda handler: handler.answer(200, b"<html>Sign in</html>"), lambda handler: handler.answer(200, zip_of(None)),
    lambda handler: handler.answer(200, b"PK\3\4", Content_Length=9999),
    lambda handler: handler.answer(200, zip_of(small_log("app-1", ended=False)))],
    ids=["500", "503", "404", "login page", "empty zip", "dropped", "cut short"])
def test_a_passing_fault_loses_no_run(history, follow, fault):
    history.put("app-1", small_log("app-1"))
    history.faults = {"": [fault], "app-1": [fault, fault]}
    server = follow()
    wait_until(lambda: [run["complete"] for run in stored_runs(server)] == [True])
    assert not server.events("log_unreadable")


def test_a_log_that_always_fails_is_reported_once_and_holds_up_no_other(history, follow):
    for name in ("app-1", "app-2", "app-3"):
        history.put(name, small_log(name))
    history.faults = {"app-2": [lambda handler: handler.answer(403)] * 99,
                      "app-3": [lambda handler: handler.answer(504)] * 99}
    server = follow()
    wait_until(lambda: min(downloads(history).count(name) for name in ("app-2", "app-3")) > 3)
    assert [run["app_id"] for run in stored_runs(server)] == ["app-1"]
    assert sorted(event["log"] for event in server.events("log_unreadable")) == ["app-2", "app-3"]


def test_it_backs_off_and_heeds_retry_after(history, follow):
    times = []

    def refuse(handler):
        times.append(time.monotonic())
        handler.answer(429, **({"Retry_After": 1} if len(times) == 1 else {}))

    history.faults[""] = [refuse] * 5
    follow()
    wait_until(lambda: len(times) == 5)
    assert times[1] - times[0] > 0.9 and times[4] - times[3] > 0.15


def test_a_silent_server_times_out_and_does_not_delay_a_stop(history, follow):
    over = threading.Event()
    history.faults[""] = [lambda _: over.wait()] * 9
    server = follow("--max-idle-seconds", 1)
    assert "Timeout" in wait_until(lambda: source(server)["error"])
    server.stop()
    asked = len(history.asked)
    server = follow("--max-idle-seconds", 3600)
    wait_until(lambda: len(history.asked) > asked)
    server.stop()
    over.set()
