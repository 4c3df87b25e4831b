"""Whatever goes wrong, the job gives its result, and the plugin warns once."""
import gzip
import json
import socket
import threading

import pytest

from plugin_support import cure_for, executed_plan, hot_key, orders, shops

pytestmark = pytest.mark.every_spark

IMPATIENT = {"spark.unskew.timeout": "1s"}
RESULT = [(1_001, 2_000)]


@pytest.fixture(autouse=True)
def one_warning(stand_in):
    stand_in.expected_warnings = 1


def job(spark):
    frame = orders(spark, 2_000, 2).join(shops(spark, 8), "k", "left").selectExpr("count_if(k = 7)", "count(v)")
    return frame.collect(), "_unskew_" in executed_plan(frame)


def answering(status, body, **headers):
    return lambda handler: handler.send(status, body, **headers)


@pytest.mark.parametrize("answer, warning", [
    (answering(401, b"{}"), "401; check spark.unskew.token"),
    (answering(500, b"oops"), "500"),
    (answering(307, b"", Location="/elsewhere"), "307"),
    (answering(200, b"<html>Sign in</html>"), "JsonParseException"),
    (answering(200, b""), "not a list of cures"),
    (answering(200, gzip.compress(b"{}")), "could not fetch"),
    (answering(200, b'{"protocol": 2, "cures": []}'), "not a list of cures"),
    (answering(200, b'{"protocol": 1, "cures": [{"fingerprint"'), "could not fetch"),
    (answering(200, b"[" * 100_000), "could not fetch"),
    (answering(200, b'{"protocol": 1, "cures": []' + b" " * (17 << 20) + b"}"), "could not fetch"),
    (lambda handler: handler.connection.shutdown(socket.SHUT_RDWR), "could not fetch"),
], ids=["refusing", "broken", "redirecting", "html", "empty", "binary", "newer", "cut", "deep", "huge", "hanging_up"])
def test_a_service_that_refuses_or_talks_nonsense(stand_in, plugin_warnings, answer, warning):
    stand_in.answer = answer
    with stand_in.application() as spark:
        assert job(spark) == (RESULT, False)
    (only,) = plugin_warnings()
    assert warning in only
    assert all(request.path.startswith("/v1/plugin/") for request in stand_in.requests)


def test_a_report_that_is_refused_is_not_sent_again(stand_in, plugin_warnings):
    stand_in.answer = answering(401, b"{}")
    with stand_in.application({"spark.unskew.mode": "observe"}) as spark:
        assert job(spark) == (RESULT, False)
        stand_in.wait_for(lambda: stand_in.reports)
    assert "401; check spark.unskew.token" in plugin_warnings()[0]
    assert len({report["sequence"] for report in stand_in.reports}) == len(stand_in.reports)


def test_a_service_that_is_down(stand_in, plugin_warnings):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with stand_in.application({"spark.unskew.url": f"http://127.0.0.1:{closed.getsockname()[1]}"}) as spark:
            assert job(spark) == (RESULT, False)
    (only,) = plugin_warnings()
    assert "Connection refused" in only


@pytest.mark.parametrize("mode", ["observe", "cure"])
def test_a_service_that_never_finishes_its_answer(stand_in, plugin_warnings, mode):
    job_ended = threading.Event()

    def drip(handler):
        handler.send(200, b"", **{"Content-Length": 1 << 20})
        while not job_ended.wait(0.1):
            handler.wfile.write(b" ")

    stand_in.answer = drip
    try:
        with stand_in.application({**IMPATIENT, "spark.unskew.mode": mode}) as spark:
            assert job(spark) == (RESULT, False)
        (only,) = plugin_warnings()
        assert "in time" in only
    finally:
        job_ended.set()


def test_a_report_that_failed_is_sent_again(stand_in):
    def fail_once(handler):
        stand_in.answer = None
        handler.send(500, b"")

    stand_in.answer = fail_once
    with stand_in.application({"spark.unskew.mode": "observe"}) as spark:
        job(spark)
        stand_in.wait_for(lambda: stand_in.reports)
    refused, again, *_, last = stand_in.reports
    assert refused == again and last["sequence"] > again["sequence"] and last["warnings"] == []


def test_the_last_report_waits_for_a_busy_service(stand_in):
    def busy_twice(handler):
        handler.send(429 if len(stand_in.reports) <= 2 else 200, b'{"protocol": 1, "cures": []}')

    stand_in.answer, stand_in.expected_warnings = busy_twice, 0
    with stand_in.application({"spark.unskew.mode": "observe"}):
        pass
    assert [report["events"][-1]["Event"] for report in stand_in.reports] == ["SparkListenerApplicationEnd"] * 3


@pytest.mark.parametrize("setting, value, warning", [
    ("url", "", "must be the service's address"), ("url", "unskew:8080", "must be the service's address"),
    ("mode", "heal", "must be observe, cure or off"), ("timeout", "soon", "must be a time"),
    ("token", "two\nlines", "printable"),
])
def test_a_bad_setting(stand_in, plugin_warnings, setting, value, warning):
    with stand_in.application({f"spark.unskew.{setting}": value}) as spark:
        assert job(spark) == (RESULT, False)
    (only,) = plugin_warnings()
    assert warning in only and not stand_in.requests


def test_cures_that_are_nonsense_are_declined_with_the_reason(stand_in):
    advisory = "spark.sql.adaptive.advisoryPartitionSizeInBytes"
    nonsense = [
        ("one salt for each cell", "salt", {"hot_keys": [hot_key(7, 2, salts=[5, 5])]}),
        ("one salt for each cell", "salt", {"hot_keys": [hot_key(7, 2, 2, salts=[1, 2, 3])]}),
        ("out of range", "salt", {"hot_keys": [hot_key(7, 2, salts=[0, 1])]}),
        ("out of range", "salt", {"hot_keys": [hot_key(7, 2, salts=[1, (1 << 32) + 1])]}),
        ("out of range", "salt", {"hot_keys": [hot_key(7, 1 << 16, 1 << 16, salts=[1])]}),
        ("too large", "salt", {"hot_keys": [hot_key(key) for key in range(1001)]}),
        ("other types", "salt", {"hot_keys": [hot_key(7, 2)], "key_types": ["string"]}),
        ("does not fit", "salt", {"hot_keys": [hot_key("7); DROP TABLE x", 2)]}),
        ("does not fit", "salt", {"hot_keys": [hot_key((7, 7), 2)]}),
        ("does not fit", "salt", {"hot_keys": [hot_key(7, 2), hot_key("+07", 3)]}),
        ("does not fit", "salt", {"hot_keys": [hot_key(None, 2)]}),
        ("the right side's rows", "salt", {"distinct_right": True}),
        ("not on the list", "settings", {"settings": {"spark.sql.ansi.enabled": "true"}}),
        ("bad value", "settings", {"settings": {advisory: "${env:HOME}"}}),
        ("cannot broadcast that side", "broadcast", {"side": "left", "max_bytes": 1 << 20}),
        ("another kind of operator", "rebalance", {"advisory_bytes": 1 << 20}),
        ("not known", "sql", {"text": "DROP TABLE x"}),
    ]

    def run_all():
        with stand_in.application(aqe=True) as spark:
            for number in range(len(nonsense)):
                spark.sparkContext.setJobDescription(f"q{number}")
                assert job(spark) == (RESULT, False)

    run_all()
    stand_in.cures = [cure_for(join, kind, **members)
                      for join, (_, kind, members) in zip(stand_in.operators(), nonsense)]
    stand_in.cures += [None, 7, {"fingerprint": {}}]
    run_all()
    for join, (reason, *cure) in zip(stand_in.operators(), nonsense, strict=True):
        assert join["applied"] is None and reason in join["declined"], json.dumps(cure)[:200]


def test_an_error_in_the_plugin_itself(stand_in, plugin_warnings):
    with stand_in.application() as spark:
        # No event that Spark makes is like this one, and the plugin cannot write it down.
        scheduler = spark._jvm.org.apache.spark.scheduler
        broken = scheduler.SparkListenerStageSubmitted(None, None)
        for _ in range(2):
            spark._jsc.sc().listenerBus().post(broken)
        assert job(spark) == (RESULT, False)
    (only,) = plugin_warnings()
    assert "could not record an event" in only
    assert stand_in.operators() and stand_in.reports[-1]["warnings"] == ["The plugin lost some of this run's events."]
