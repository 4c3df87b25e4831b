"""What the plugin's tests share: its jar, its flags, and a stand-in for the service that serves any cure it is told."""
import contextlib
import gzip
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import version
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
LINE = ".".join(version("pyspark").split(".")[:2])

both_ways = pytest.mark.parametrize("aqe", [False, True], ids=["aqe_off", "aqe_on"])


def jar(line=LINE):
    return Path(os.environ.get("UNSKEW_JARS", ROOT / "build" / "plugin")) / f"unskew-spark-{line}.jar"


def other_extension_jar():
    return jar().parent / f"other-extension-{LINE}.jar"


def plugin_settings(url, mode="cure"):
    """For a JVM that is yet to start, add `spark.jars`. The tests' shared JVM has the jar on its class path."""
    return {"spark.sql.extensions": "unskew.Extension", "spark.unskew.url": url, "spark.unskew.mode": mode,
            "spark.unskew.timeout": "60s"}


class StandIn:
    """Keeps the reports that it gets. `answer(handler)`, if set, replies in its place."""

    def __init__(self, sessions=None):
        self.sessions, self.expected_warnings = sessions, 0
        self.cures, self.reports, self.requests, self.answer = [], [], [], None
        self.arrival = threading.Condition()
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                stand_in.requests.append(self)
                stand_in.reply(self)

            def do_POST(self):
                text = gzip.decompress(self.rfile.read(int(self.headers["Content-Length"]))).decode()
                header, *events = map(json.loads, text.splitlines())
                with stand_in.arrival:
                    stand_in.reports.append({**header, "events": events, "text": text})
                    stand_in.arrival.notify_all()
                self.do_GET()

            def send(self, status, body, **headers):
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    @contextlib.contextmanager
    def application(self, settings=None, aqe=False):
        """One run of a job that reports here. The reports of earlier runs are forgotten."""
        self.reports.clear()
        strict = {"spark.sql.adaptive.enabled": str(aqe).lower(), "spark.sql.codegen.fallback": "false",
                  "spark.sql.planChangeValidation": "true"}
        try:
            yield self.sessions.start({**plugin_settings(self.url), **strict, **(settings or {})})
        finally:
            self.sessions.stop()

    def reply(self, handler):
        with contextlib.suppress(ConnectionError):
            if self.answer:
                self.answer(handler)
            else:
                handler.send(200, json.dumps({"protocol": 1, "job": "test", "cures": self.cures}).encode())

    def wait_for(self, condition):
        with self.arrival:
            assert self.arrival.wait_for(condition, 120), "no such report came"

    def operators(self):
        """Those of ended executions, each with its inputs' counts as `counts` and its query's `description`."""
        found = []
        for report in self.reports:
            shuffles = {shuffle["metric_id"]: shuffle for shuffle in report["shuffles"]}
            starts = {event["executionId"]: event for event in report["events"] if "description" in event}
            found += [{**operator, "counts": [shuffles.get(side["shuffle"]) for side in operator["inputs"]],
                       "description": starts[operator["execution_id"]]["description"]}
                      for operator in report["operators"] if operator["status"] != "running"]
        return found

    def shuffles(self):
        latest = {shuffle["metric_id"]: shuffle for report in self.reports for shuffle in report["shuffles"]}
        return list(latest.values())


def hot_key(key, left=1, right=1, salts=None):
    texts = [None if column is None else str(column) for column in (key if isinstance(key, tuple) else (key,))]
    return {"key": texts, "left_pieces": left, "right_pieces": right,
            "salts": salts or list(range(1, left * right + 1))}


def cure_for(operator, kind, **members):
    return {"fingerprint": operator["fingerprint"], "revision": f"{kind}.1", "kind": kind,
            "key_types": operator["key_types"], **members}


def rows_by_key(shuffle):
    return {tuple(hot["key"]): hot["rows"] for hot in shuffle["hot_keys"]}


def executed_plan(frame):
    return frame._jdf.queryExecution().executedPlan().toString().split("== Initial Plan ==")[0]


def orders(spark, rows=20_000, tasks=4):
    return spark.range(0, rows, 1, tasks).selectExpr("IF(id % 2 = 0, 7, id) AS k", "id AS v")


def shops(spark, rows=2_000):
    return spark.range(0, rows, 1, 2).selectExpr("id AS k", "-id AS w")


def run(frame):
    frame.write.format("noop").mode("overwrite").save()
