"""Runs the commands of docs/ci.md and acting.md as they stand, with local stand-ins for other systems."""
import functools
import gzip
import http.server
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from unittest.mock import MagicMock, patch
from xml.etree import ElementTree

import pytest
import yaml
from eventlog import Log
from program import FIXTURES, ROOT, UNSKEW, environment
from reruns import lab_path, post_run, rerun

APP_ID = "local-1798881354283"
CONTAINERS = FIXTURES / "containers"
# Copies a folder as `aws s3 cp` and `databricks fs cp` do, from ./remote.
COPY_TOOL = f"""#!{sys.executable}
import fnmatch, pathlib, shutil, sys
_, _, verb, recursive, source, target, *filters = sys.argv
assert (verb, recursive) == ("cp", "--recursive")
source = pathlib.Path("remote/" + source.split(":")[1])
for path in filter(pathlib.Path.is_file, source.rglob("*")):
    name = str(path.relative_to(source))
    verdicts = [flag for flag, pattern in zip(filters[::2], filters[1::2]) if fnmatch.fnmatch(name, pattern)]
    if verdicts[-1:] != ["--exclude"]:
        pathlib.Path(target, name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, pathlib.Path(target, name))
"""


def recipes():
    pages = "".join((ROOT / "docs" / name).read_text() for name in ("ci.md", "acting.md"))
    sections = re.split(r"^#+ (.*)\n", pages, flags=re.M)[1:]
    blocks = {heading: re.findall(r"^```\w+\n(.*?)^```", text, re.M | re.S)
              for heading, text in zip(sections[::2], sections[1::2])}
    return {heading: "".join(found) for heading, found in blocks.items() if found}


RECIPES = recipes()


@pytest.fixture
def server(start_server):
    return start_server(env={"UNSKEW_TOKEN": "the-token-of-this-test"})


@pytest.fixture
def shell(server, tmp_path):
    tools = tmp_path / "bin"
    tools.mkdir()
    (tools / "unskew").symlink_to(UNSKEW)
    for name in ("aws", "databricks"):
        (tools / name).write_text(COPY_TOOL)
        (tools / name).chmod(0o755)

    def run(script, expect=0, **variables):
        env = environment({"UNSKEW_URL": server.url, "UNSKEW_TOKEN": server.token, "no_proxy": "*", **variables})
        env["PATH"] = f"{tools}:{env['PATH']}"
        done = subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=tmp_path, env=env, capture_output=True)
        assert done.returncode == expect, done
        return done.stdout.decode()

    return run


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.read_bytes() if isinstance(content, Path) else content)


def assert_stored_whole(server):
    [run] = server.get("/v1/runs", job="payments").json["runs"]
    assert run["complete"] and run["findings"] == 1


def test_every_recipe_has_a_test():
    assert set(RECIPES) == {"Baselines", "GitHub Actions", "GitLab CI", "History Server", "S3", "Databricks",
                            "A folder of applications", "History", "Comparing two runs", "The settings file",
                            "Accepting a finding"}


def test_github_actions(shell, server, tmp_path):
    [step] = yaml.safe_load(RECIPES["GitHub Actions"])
    assert step["shell"] == "bash" and set(step["env"]) == {"UNSKEW_URL", "UNSKEW_TOKEN"}
    for branch, log, status, verdict in [("main", "join_aqe_handled", 0, "passed"),
                                         ("feature/a&b#1", "join_aqe_off", 22, "failed")]:
        put(tmp_path / "spark-events" / "app.zstd", lab_path(log))
        shell(step["run"], status, GITHUB_REF_NAME=branch, GITHUB_STEP_SUMMARY=log)
        assert (tmp_path / log).read_text().startswith(f"## Skew gate {verdict}")
        assert len(server.get("/v1/runs", label=f"branch:{branch}").json["runs"]) == 1


def test_saved_baselines_and_gitlab(shell, tmp_path):
    job = yaml.safe_load(RECIPES["GitLab CI"])["skew-gate"]
    put(tmp_path / "main-events" / "app.zstd", lab_path("join_below_threshold"))
    put(tmp_path / "spark-events" / "app", lab_path("join_skew_rule_off"))
    assert "Skew gate passed" in shell(RECIPES["Baselines"])
    (tmp_path / "baseline.json").rename(tmp_path / "skew-baseline.json")
    put(tmp_path / "spark-events" / "app", rerun(hot_size=3))
    shell("\n".join(job["script"]), 1)
    assert ElementTree.parse(tmp_path / job["artifacts"]["reports"]["junit"]).find(".//failure") is not None
    put(tmp_path / "spark-events" / "other", lab_path("window"))
    assert shell(RECIPES["A folder of applications"]).startswith("2 logs, worst first")


def test_history_server(shell, server, tmp_path):
    put(tmp_path / "remote/api/v1/applications" / APP_ID / "logs", CONTAINERS / f"eventLogs-{APP_ID}.zip")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "remote")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as mock:
        threading.Thread(target=mock.handle_request, daemon=True).start()
        shell(RECIPES["History Server"], HISTORY_SERVER=f"http://127.0.0.1:{mock.server_port}", APP_ID=APP_ID)
    assert_stored_whole(server)


def test_s3(shell, server, tmp_path):
    shutil.copytree(CONTAINERS / f"eventlog_v2_{APP_ID}", tmp_path / f"remote/logs/spark-events/eventlog_v2_{APP_ID}")
    shell(RECIPES["S3"], BUCKET="logs", APP_ID=APP_ID)
    assert_stored_whole(server)


@pytest.mark.parametrize("names", [["{0}"], ["{0}.zstd"], ["{0}_1.inprogress", "{0}_2"],
                                   ["eventlog_v2_{0}_1/events_1_{0}_1", "eventlog_v2_{0}_2/events_1_{0}_2"]])
def test_s3_finds_each_attempt_on_yarn_and_no_other_application(shell, server, tmp_path, names):
    for app_id in ("application_1_1000", "application_1_10001"):
        for attempt, name in enumerate(names, 1):
            log = Log(app_id=app_id)
            log.events[-1]["App Attempt ID"] = str(attempt)
            put(tmp_path / "remote/logs/spark-events" / name.format(app_id), log.text())
    shell(RECIPES["S3"], BUCKET="logs", APP_ID="application_1_1000")
    assert [run["app_id"] for run in server.get("/v1/runs").json["runs"]] == ["application_1_1000"] * len(names)


def test_the_airflow_recipe_gives_spark_submit_no_token():
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs" / "hot-keys.md").read_text(), re.M | re.S)
    [dag] = [block for block in blocks if "SparkSubmitOperator" in block]
    airflow = MagicMock()
    modules = ["pendulum", "airflow", "airflow.providers.apache.spark.operators.spark_submit"]
    with patch.dict(sys.modules, dict.fromkeys(modules, airflow)):
        exec(dag, {})
    assert airflow.SparkSubmitOperator.call_count == 2
    for call in airflow.SparkSubmitOperator.call_args_list:
        assert "env_vars" not in call.kwargs and "token" not in str(call).lower()


def test_databricks(shell, server, tmp_path):
    lines = rerun().splitlines(keepends=True)[1:]
    head = b'{"Event":"DBCEventLoggingListenerMetadata","Spark Version":"3.5.0","Rollover Number":%d,' \
           b'"SparkContext Id":42}\n'
    folder = tmp_path / "remote/cluster-logs/c1/eventlog/c1_10_0_0_1/42"
    put(folder / "eventlog-2027-01-15--08-00.gz", gzip.compress(head % 0 + b"".join(lines[:100]), 1))
    put(folder / "eventlog", head % 1 + b"".join(lines[100:]))
    shell(RECIPES["Databricks"], CLUSTER_ID="c1")
    assert_stored_whole(server)


def test_history_and_comparison(shell, server):
    _, fixed = (post_run(server, case, job="payments") for case in ("join_aqe_off", "join_aqe_handled"))
    assert '"trend":"fixed"' in shell(RECIPES["History"]).replace(" ", "")
    assert "1 fixed" in shell(RECIPES["Comparing two runs"], RUN_ID=fixed)


def test_settings_and_acceptance(shell, server, tmp_path):
    put(tmp_path / "app.zstd", lab_path("join_aqe_off"))
    report = server.post("/v1/runs", lab_path("join_aqe_off"), job="payments").json
    served, saved = shell(RECIPES["The settings file"]), (tmp_path / "skew.properties").read_text()
    assert served == saved.replace("payments-nightly", "payments") and "adaptive.enabled=true" in served
    assert "gate passed" in shell(RECIPES["Accepting a finding"], LAST_DAY="2999-01-01",
                                  FINDING_ID=report["findings"][0]["id"])
    assert server.get(f"/v1/runs/{report['run']['id']}/gate").json["status"] == "passed"
