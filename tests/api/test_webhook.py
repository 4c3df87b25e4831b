"""The webhook, against a receiver on loopback. Notices leave in order, so a last one shows that no other is coming."""
import http.server
import json
import threading

import pytest
from nights import FIRST_MS, MINUTE_MS, empty_night, night
from program import unskew, wait_until
from reruns import post_run
from traffic import COUNTS, SPEC, TABLE, sql

SECRET = "T000-secret-path"
DAY_MINUTES = 24 * 60


class Receiver(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        notice = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        assert (self.path, self.headers["Content-Type"]) == (f"/{SECRET}", "application/json")
        status = self.server.status
        (self.server.taken if status == 200 else self.server.refused).append(notice)
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    with http.server.HTTPServer(("127.0.0.1", 0), Receiver) as listening:
        listening.taken, listening.refused, listening.status = [], [], 200
        listening.url = f"http://127.0.0.1:{listening.server_port}/{SECRET}"
        threading.Thread(target=listening.serve_forever, args=(0.01,)).start()
        yield listening
        listening.shutdown()


@pytest.fixture
def start(start_server, receiver):
    return lambda *flags: start_server(*flags, env={"UNSKEW_WEBHOOK": receiver.url, "no_proxy": "*"})


def all_notices(server, receiver):
    post_run(server, night(0, name="the last"))
    wait_until(lambda: any(notice.get("job") == "the last" for notice in receiver.taken))
    return receiver.taken[:-1]


def changes(notices):
    return [(notice["run_id"], finding["trend"]) for notice in notices for finding in notice["findings"]]


def test_each_change_is_told_once(start, receiver):
    server = start()
    sizes = [100, 100, 115, 130, 130, 2, 100, 50, 100]
    runs = []
    for number, hot in enumerate(sizes):
        runs.append(post_run(server, night(number, hot, ended=False)))
        post_run(server, night(number, hot))
        post_run(server.restart() if number == 3 else server, night(number, hot))
    assert changes(all_notices(server, receiver)) == [(runs[0], "new"), (runs[3], "worse"), (runs[6], "new"),
                                                      (runs[8], "worse")]


def test_a_crash_between_two_runs_is_no_change(start, receiver):
    server = start()
    runs = [post_run(server, log) for log in (night(0), empty_night(1).text(), night(2))]
    assert changes(all_notices(server, receiver)) == [(runs[0], "new")]


def test_old_runs_and_skew_that_was_there_before_are_not_told(start, start_server, receiver, tmp_path):
    quiet = start_server()
    post_run(quiet, night(0, name="known"))
    quiet.stop()
    folder = tmp_path / "events"
    folder.mkdir()
    (folder / "app-backlog").write_bytes(night(0, name="backlog"))
    server = start("--watch", folder)
    wait_until(lambda: server.get("/v1/jobs/backlog", expect="any").status == 200)
    for log in (night(1, name="known"), night(1, name="backlog"), night(5, 2, name="late"), night(4, name="late")):
        post_run(server, log)
    for name, days in [("four days old", 4), ("two days old", 2)]:
        post_run(server, night(0, name=name, first_ms=FIRST_MS - days * DAY_MINUTES * MINUTE_MS))
    assert [notice["job"] for notice in all_notices(server, receiver)] == ["two days old"]


def test_what_is_accepted_is_not_told(start, receiver):
    server = start()
    finding = unskew("analyze", "-", "--format=json", stdin=night(0)).json["findings"][0]["id"]
    entry = {"id": finding, "reason": "known", "until": "2999-01-01", "max_ratio": 50}
    server.put("/v1/jobs/job/accepted", {"accepted": [entry]})
    runs = [post_run(server, night(number, hot)) for number, hot in enumerate([100, 140, 160])]
    assert changes(all_notices(server, receiver)) == [(runs[2], "worse")]


def test_a_refused_notice_is_sent_again_even_after_a_kill(start, receiver):
    server = start()
    receiver.status = 503
    post_run(server, night(0))
    [failure] = wait_until(lambda: server.events("webhook_failed"))
    assert "503" in failure["error"] and SECRET not in server.log
    server.kill()
    receiver.status = 200
    server.start()
    wait_until(lambda: receiver.taken)
    assert all_notices(server.restart(), receiver) == receiver.refused[:1]


def test_a_notice_that_is_refused_for_days_is_given_up(start, receiver):
    server = start()
    receiver.status = 404
    post_run(server, night(0))
    wait_until(lambda: receiver.refused)
    server.stop()
    sql(server.database, f"UPDATE notices SET due_ms = 1, created_ms = created_ms - {4 * DAY_MINUTES * MINUTE_MS}")
    server.start()
    assert wait_until(lambda: server.events("webhook_failed"))[0]["given_up"]
    receiver.status = 200
    assert all_notices(server, receiver) == []


def test_names_stay_text_in_slack(start, receiver):
    server = start("--public-url", "https://unskew.example/")
    run = post_run(server, night(0, name="<!channel> <https://x|y> &amp; *a*\n- b"))
    [notice] = all_notices(server, receiver)
    heading, line = notice["text"].split("\n")
    assert "&lt;!channel&gt; &lt;https://x|y&gt; &amp;amp; *a*" in heading and notice["mrkdwn"] is False
    assert heading.endswith(f"https://unskew.example/#/runs/{run}") and line.startswith("- New (low): inner join")


def test_a_plan_is_told_of_once_each_time_that_it_goes_stale(start, receiver):
    server = start("--stale-after-hours", 0.2 / 3600)
    server.post(f"/v1/hot-keys/{TABLE}", COUNTS)
    server.put("/v1/plans/payments", SPEC)
    wait_until(lambda: receiver.taken)
    server.restart().post(f"/v1/hot-keys/{TABLE}", COUNTS)
    wait_until(lambda: len(receiver.taken) == 2)
    notices = all_notices(server.restart(), receiver)
    assert [(notice["event"], notice["plans"][0]["name"]) for notice in notices] == [("stale_plans", "payments")] * 2


def test_a_bad_address_stops_the_start(tmp_path):
    refused = unskew("serve", "--listen=127.0.0.1:0", f"--webhook=ftp://127.0.0.1/{SECRET}", cwd=tmp_path, expect=2)
    assert "--webhook" in refused.stderr and SECRET not in refused.stderr
