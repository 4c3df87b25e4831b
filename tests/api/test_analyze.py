"""`unskew analyze`: folders, terminals and usage."""
import os
import pty
import select
import shutil
import subprocess
import tty
from xml.etree import ElementTree

import pytest
from program import FIXTURES, UNSKEW, environment, unskew, wait_until
from reruns import lab_path, rerun


@pytest.fixture
def folder(tmp_path):
    logs = tmp_path / "logs"
    rolling = next((FIXTURES / "containers").glob("eventlog_v2_*"))
    shutil.copytree(rolling, logs / rolling.name)
    (logs / "a-even").write_bytes(rerun("healthy_join", name="even"))
    (logs / "z-worst").write_bytes(rerun(name="worst", hot_time=30))
    return logs


def test_a_folder_is_ranked_and_a_bad_log_does_not_stop_the_rest(folder):
    (folder / "application_1_0001").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(100))
    outcome = unskew("analyze", folder, "--format=json", expect=2)
    assert [report["run"]["job"] for report in outcome.json["reports"]] == ["worst", "payments-nightly", "even"]
    assert [error["path"] for error in outcome.json["errors"]] == [str(folder / "application_1_0001")]
    assert "1 of 4 logs" in outcome.stderr
    for form in ("text", "markdown"):
        text = unskew("analyze", folder, "--format", form, expect=2).stdout
        assert text.index("z-worst") < text.index("join of payments") < text.index("a-even") < text.index("Not read")
        assert "Cause" not in text and "--details" in text
        detailed = unskew("analyze", folder, "--format", form, "--details", expect=2).stdout
        assert detailed.index("Not read") < detailed.index("Cause") and detailed.count("Cause") == 2
    suites = ElementTree.fromstring(unskew("analyze", folder, "--format=junit", "--fail-on=medium", expect=1).stdout)
    assert [(suite.get("failures"), suite.get("errors")) for suite in suites] == [
        ("1", "0"), ("0", "0"), ("0", "0"), ("0", "1")]


def test_a_folder_takes_its_worst_verdict(folder):
    assert "status" not in unskew("analyze", folder, "--format=json").json
    assert unskew("analyze", folder, "--format=json", "--fail-on=high").json["status"] == "passed"
    (folder / "c.inprogress").write_bytes(rerun(ends="before_stage"))
    assert unskew("analyze", folder, "--format=json", "--fail-on=high", expect=3).json["status"] == "inconclusive"
    assert unskew("analyze", folder, "--format=json", "--fail-on=low", expect=1).json["status"] == "failed"


def test_a_folders_baseline_is_matched_by_job(folder, tmp_path):
    saved = tmp_path / "saved.json"
    saved.write_text(unskew("analyze", folder, "--format=json").stdout)
    (folder / "z-worst").write_bytes(rerun(day=1, name="worst"))
    unskew("analyze", folder, "--baseline", saved)
    (folder / "a-even").write_bytes(rerun(day=1, name="even"))
    reports = unskew("analyze", folder, "--baseline", saved, "--format=json", expect=1).json["reports"]
    assert [report["run"]["job"] for report in reports if report["breaches"]] == ["even"]


def test_every_kind_of_finding_can_be_saved_as_a_baseline(tmp_path):
    saved = tmp_path / "saved.json"
    saved.write_text(unskew("analyze", FIXTURES / "lab", "--format=json").stdout)
    reports = unskew("analyze", FIXTURES / "lab", "--baseline", saved, "--format=json").json["reports"]
    skewed = [item for report in reports for item in report["tolerated"] if "trend" in item]
    assert {item["trend"] for item in skewed} == {"steady"} and len({item["cause"] for item in skewed}) == 7


def test_only_a_gate_flag_changes_the_exit_status():
    assert "<failure" in unskew("analyze", lab_path("join_aqe_off"), "--format=junit").stdout
    unskew("analyze", "-", stdin=rerun(ends="in_task"))
    outcome = unskew("analyze", lab_path("join_aqe_off"), "--stages", "--format=json", "--fail-on=low", expect=1)
    assert list(outcome.json) == ["stages"] and "Skew gate failed" in outcome.stderr


def test_bad_usage_names_the_cause(folder, tmp_path):
    log = lab_path("join_aqe_off")
    for arguments, words in [([tmp_path / "absent"], "absent"), ([log, "--format=xml"], "junit"),
                             ([log, "--max-ratio="], "number"), ([log, "--keys", tmp_path / "none.csv"], "none.csv"),
                             (["-", "--keys", "-"], "standard input"), ([folder, "--stages"], "one application")]:
        outcome = unskew("analyze", *arguments, expect=2)
        assert words in outcome.stderr and not outcome.stdout


class Terminal:
    """`unskew analyze` with both its outputs on a terminal."""

    def __init__(self, *arguments, **variables):
        self.screen, device = pty.openpty()
        tty.setraw(device)
        self.process = subprocess.Popen([UNSKEW, "analyze", *arguments], stdin=subprocess.PIPE, stdout=device,
                                        stderr=device, env=environment({"TERM": "xterm", "NO_COLOR": "", **variables}))
        os.close(device)

    def finish(self):
        self.process.stdin.close()
        shown = b""
        try:
            while chunk := os.read(self.screen, 65536):
                shown += chunk
        except OSError:  # how Linux tells that the other side has closed
            pass
        os.close(self.screen)
        assert self.process.wait() == 0, shown
        return shown


def test_colour_is_for_terminals_that_want_it():
    log = lab_path("join_aqe_off")
    assert b"\x1b[1;32mSkew gate passed" in Terminal(log, "--fail-on=high").finish()
    assert "\x1b" not in unskew("analyze", log, "--fail-on=high").stdout
    for plain in (Terminal(log, NO_COLOR="1"), Terminal(log, TERM="dumb"), Terminal(log, "--format=markdown")):
        assert b"\x1b[" not in plain.finish().replace(b"\r\x1b[K", b"")


def test_long_work_shows_progress_and_erases_it():
    terminal = Terminal("-", "--format=json")
    terminal.process.stdin.write(rerun())

    def feed():
        terminal.process.stdin.write(b'{"Event":"Padding","Text":"%s"}\n' % (b"x" * 100_000))
        return select.select([terminal.screen], [], [], 0)[0]

    wait_until(feed)
    shown = terminal.finish()
    assert shown.startswith(b"\r\x1b[KReading the log: ") and b"iB\r\x1b[K{" in shown
