"""What the tests of following look at, and a stand-in for a History Server."""
import datetime
import http.server
import io
import json
import threading
import time
import urllib.parse
import zipfile

from program import wait_until

QUICKLY = ("--watch-seconds", 0.02)


def source(server, place=0):
    return server.get("/v1/sources").json["sources"][place]


def settled(server, place=0):
    """The source's state, once all that it showed before this call is dealt with."""
    called_ms = time.time() * 1000
    return wait_until(lambda: (state := source(server, place)) and (state["listed_ms"] or 0) > called_ms
                      and not state["waiting"] and state)


def logs_read(server):
    return [event["log"] for event in server.events("log_read")]


def zip_of(content):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        if content is not None:
            archive.writestr("log", content)
    return out.getvalue()


class HistoryHandler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        history, address = self.server, urllib.parse.urlsplit(self.path)
        name = address.path.removeprefix("/api/v1/applications").removesuffix("/logs").strip("/")
        history.asked.append(name or address.query)
        if self.headers["Authorization"] != history.authorization:
            return self.answer(401)
        if history.faults.get(name):
            return history.faults[name].pop(0)(self)
        if name:
            return self.answer(200, zip_of(history.logs[name]))
        return self.answer(200, json.dumps(history.listing(**dict(urllib.parse.parse_qsl(address.query)))).encode())

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class History(http.server.ThreadingHTTPServer):
    """Lists as Spark's does; tests/spark/test_following.py has the real one. Use it in a `with`.

    `faults` maps a log's name, or "" for the list, to functions that each answer one request in its stead."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), HistoryHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.applications, self.logs, self.faults, self.asked, self.authorization = {}, {}, {}, [], None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def put(self, name, content, end_ms=1_700_000_000_000):
        """`name` is ID or ID/ATTEMPT. `end_ms` is -1 while it runs."""
        app_id, _, attempt_id = name.partition("/")
        self.logs[name] = content
        attempt = {"completed": end_ms > 0, "endTimeEpoch": end_ms, "lastUpdatedEpoch": 10 ** 12 + len(content)}
        attempts = {**self.applications.get(app_id, {}), attempt_id: attempt}
        self.applications = {**self.applications, app_id: attempts}

    def listing(self, status, limit, maxEndDate="9999-01-01T00:00:00.000GMT"):
        latest = datetime.datetime.fromisoformat(maxEndDate.replace("GMT", "+00:00")).timestamp()
        found = []
        for app_id, by_id in self.applications.items():
            attempts = [{**by_id[key], **({"attemptId": key} if key else {})} for key in sorted(by_id, reverse=True)]
            if attempts[0]["completed"] == (status == "completed") and \
                    any(attempt["endTimeEpoch"] <= round(latest * 1000) for attempt in attempts):
                found.append({"id": app_id, "attempts": attempts})
        return sorted(found, key=lambda application: -application["attempts"][0]["endTimeEpoch"])[:int(limit)]
