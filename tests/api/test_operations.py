"""What an operator sees: help, settings, the log and metrics."""
import json
import re
import subprocess

import pytest
from program import ROOT, UNSKEW, unskew, wait_until
from traffic import EXAMPLE, TABLE, fill

COMMANDS = ["accept", "analyze", "backup", "plan", "serve", "validate"]


def test_version_is_the_same_everywhere(server):
    version = server.get("/healthz").json["version"]
    assert unskew("--version").stdout == f"unskew {version}\n"
    assert f"\n  version: {version}\n" in server.get("/openapi.yaml").text


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_and_the_manual_has_every_flag(command):
    assert f"\n  {command} " in unskew("--help").stdout
    text = unskew(command, "--help-all").stdout
    assert f"unskew {command} " in text.split("Example")[1]
    manual = (ROOT / "packaging" / "unskew.1").read_text().replace("\\-", "-")
    flags = set(re.findall(r"^  (--[a-z-]+)", text, re.MULTILINE)) - {"--help-limits"}
    assert flags - set(re.findall(r"--[a-z-]+", manual)) == set()


def test_the_guide_states_every_limit_and_its_default():
    guide = (ROOT / "docs" / "limits.md").read_text()
    stated = dict(re.findall(r"^\| `(--max-[a-z-]+)` \| ([^|]+) \|", guide, re.MULTILINE))
    defaults = dict(re.findall(r"(--max-[a-z-]+)=N .*\((\d+)\)", unskew("serve", "--help-limits").stdout))
    units = {"": 1, "MiB": 2 ** 20, "GiB": 2 ** 30}
    numbers = {flag: text.replace(",", "").partition(" ") for flag, text in stated.items()}
    assert {flag: str(int(count) * units[unit]) for flag, (count, _, unit) in numbers.items()} == defaults != {}


@pytest.mark.parametrize("arguments, complaint", [
    ([], "Usage:"), (["analyse"], '"analyse"'), (["serve", "--lisen", "x"], "--lisen"), (["serve", "now"], '"now"'),
    (["backup"], "DESTINATION"), (["serve", "--listen", "8080"], "HOST:PORT"), (["serve", "--max-stages=0"], "least 1"),
    (["serve", "--max-body-bytes=5X"], "64M"), (["serve", "--retain-days=-1"], "0 or more"),
    (["serve", "--retain-days=nan"], "0 or more"), (["serve", "--retain-days=30m"], "0 or more"),
    (["serve", "--medium-seconds=600"], "--high-seconds"),
])
def test_bad_usage_is_named(tmp_path, arguments, complaint):
    assert complaint in unskew(*arguments, cwd=tmp_path, expect=2).stderr


def test_a_taken_address_is_named(server, tmp_path):
    outcome = unskew("serve", env={"UNSKEW_LISTEN": f"127.0.0.1:{server.port}"}, cwd=tmp_path, expect=2)
    assert f"{server.port}: Address already in use" in outcome.stderr


def test_a_flag_overrides_its_variable():
    tight = {"UNSKEW_MAX_LINE_BYTES": "1k"}
    assert "more than 1024 bytes" in unskew("analyze", EXAMPLE, env=tight, expect=2).stderr
    unskew("analyze", EXAMPLE, "--max-line-bytes", "1MiB", env=tight)


def test_output_that_cannot_be_written_is_a_failure():
    with open("/dev/full", "wb") as full:
        done = subprocess.run([UNSKEW, "analyze", EXAMPLE], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2 and b"cannot write the output" in done.stderr


def test_each_request_is_one_line_of_json(server):
    posted = server.post("/v1/runs", EXAMPLE)
    server.get('/no"thing%0A', expect=404)
    server.stop()
    lines = [json.loads(line) for line in server.log.splitlines()]
    assert [line["event"] for line in lines] == ["listening", "request", "request", "draining", "stopped"]
    expected = {"client": "127.0.0.1", "method": "POST", "path": "/v1/runs", "status": 201,
                "bytes_in": EXAMPLE.stat().st_size, "bytes_out": len(posted.body)}
    assert expected.items() <= lines[1].items() and lines[1]["duration_ms"] > 0
    assert (lines[2]["path"], lines[2]["status"]) == ("/no%22thing%0A", 404)


def metrics(server):
    samples = [line.rsplit(" ", 1) for line in server.get("/metrics").text.splitlines() if not line.startswith("#")]
    return {series: float(value) for series, value in samples}


def test_metrics(server):
    fill(server)
    report = server.post("/v1/runs", EXAMPLE, job='say "a\\b"').json
    server.get("/made/up", expect=404)
    upload = 'method="POST",route="/v1/runs"'
    expected = {
        f'unskew_http_requests_total{{{upload},status="201"}}': 1,
        f'unskew_http_requests_total{{{upload},status="200"}}': 1,
        'unskew_http_requests_total{method="other",route="other",status="404"}': 1,
        f'unskew_http_request_duration_seconds_bucket{{{upload},le="+Inf"}}': 2,
        f'unskew_ingest_bytes_total{{{upload}}}': 2 * EXAMPLE.stat().st_size,
        r'unskew_job_lost_seconds{spark_job="say \"a\\b\""}': report["findings"][0]["lost_ms"] / 1000,
        "unskew_runs": 1, "unskew_plans": 1, "unskew_stale_hot_key_tables": 0, "unskew_stale_plans": 0,
    }
    found = metrics(server)
    assert {series: found.get(series) for series in expected} == expected
    assert f'unskew_hot_key_table_age_seconds{{table="{TABLE}"}}' in found


def test_stale_tables_show_in_metrics(start_server):
    server = start_server("--stale-after-hours", 1e-6)
    fill(server)
    wait_until(lambda: metrics(server)["unskew_stale_hot_key_tables"] == metrics(server)["unskew_stale_plans"] == 1)
