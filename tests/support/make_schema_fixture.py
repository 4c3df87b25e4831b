"""Saves a filled database of the current schema version, and the replies that it gives, for later versions to open."""
import gzip
import json
import sys
import tempfile
from pathlib import Path

from plugin_reports import Job
from program import FIXTURES, Server, unskew
from stream_log import write_stream
from traffic import COUNTS, TABLE, fill, sql

FOLDER = FIXTURES / "databases"
CASES = ["join_aqe_handled", "join_null_keys", "window", "rdd_group"]
STREAM_BATCHES, HELD_STAGES = 120, 8  # so that one run is stored in sections


def kept_facts(server):
    """What no later version may change. Advice is left out, as better rules do change it."""
    runs = server.get("/v1/runs").json["runs"]
    jobs = sorted({run["job"] for run in runs})
    salts = server.get("/v1/plans/payments/salts").json
    facts = {
        "runs": {run["id"]: [run["job"], run["app_id"], run["labels"]] for run in runs},
        "stages": {run["id"]: [[stage["stage_id"], stage["tasks"], stage["duration_ms"]]
                               for stage in server.get(f"/v1/runs/{run['id']}/stages").json["stages"]] for run in runs},
        "counts": [[row["key"], row["rows"]] for row in server.get(f"/v1/hot-keys/{TABLE}").json["head"][:20]],
        "plan": [salts["version"], salts["strategy"], salts["hot_keys"]],
        "cures": [[cure["id"], cure["state"], cure["remedy"]] for job in jobs
                  for cure in server.get(f"/v1/jobs/{job}/cures").json["cures"]],
        "accepted": [[entry["id"], entry["reason"], entry["until"]] for job in jobs
                     for entry in server.get(f"/v1/jobs/{job}/accepted").json["accepted"]],
    }
    return {name: value for name, value in facts.items() if value}


def fill_with_every_kind(server, scratch):
    fill(server)
    for case in CASES:
        report = server.post("/v1/runs", FIXTURES / "lab" / case / "eventlog.zstd", job=case).json
    server.put(f"/v1/jobs/{CASES[-1]}/accepted/{report['findings'][0]['id']}", {
        "reason": "Known",
        "until": "2099-01-01"
    })
    server.post(f"/v1/hot-keys/{TABLE}", COUNTS.read_text() + "123456,5000000\n")
    server.post("/v1/runs", write_stream(scratch / "stream", STREAM_BATCHES, lambda batch: batch % 10 == 0),
                job="stream")
    cured = Job(server, "cured")
    cured.night()
    cured.night()


def main():
    with tempfile.TemporaryDirectory() as scratch, Server(scratch, "--max-held-stages", HELD_STAGES) as server:
        fill_with_every_kind(server, Path(scratch))
        copy = Path(scratch) / "copy.db"
        unskew("backup", "--db", server.database, copy)
        [(version,)] = sql(copy, "PRAGMA user_version")
        target = FOLDER / f"version_{version}.db.gz"
        if target.exists():
            sys.exit(f"{target} exists. A released version's fixture never changes: add a schema version.")
        FOLDER.mkdir(exist_ok=True)
        target.write_bytes(gzip.compress(copy.read_bytes(), mtime=0))
        (FOLDER / f"version_{version}.json").write_text(json.dumps(kept_facts(server)) + "\n")


if __name__ == "__main__":
    main()
