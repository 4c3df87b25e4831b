"""Stored findings are rebuilt only when DIAGNOSIS_VERSION changes, so the reports of real logs are pinned to it."""
import hashlib
import json
import re
import sys

from expectations import report_of
from program import FIXTURES, ROOT

PIN = FIXTURES / "diagnosis_pin.json"
LOGS = ("lab/*/eventlog.zstd", "cases/diagnosis/*.zstd", "kinds/*.zstd")
RAISE_THE_VERSION = "Raise DIAGNOSIS_VERSION in service/diagnose/diagnose.h, then run `make pin-diagnosis`."


def version():
    header = (ROOT / "service" / "diagnose" / "diagnose.h").read_text()
    return int(re.search(r"DIAGNOSIS_VERSION = (\d+)", header)[1])


def digest(log):
    report = report_of(log)
    diagnosis = [report["findings"], report["even_operators"], report["run"]["unjudged_stages"]]
    return hashlib.sha256(json.dumps(diagnosis, sort_keys=True).encode()).hexdigest()[:16]


def digests():
    return {str(log.relative_to(FIXTURES)): digest(log) for pattern in LOGS for log in sorted(FIXTURES.glob(pattern))}


def changed(pinned, present):
    return [log for log in present if log in pinned and pinned[log] != present[log]]


def test_reports_change_only_with_the_version():
    pin, present = json.loads(PIN.read_text()), digests()
    assert (pin["version"], set(pin["reports"])) == (version(), set(present)), "Run `make pin-diagnosis`."
    assert changed(pin["reports"], present) == [], RAISE_THE_VERSION


def write_pin(is_unreleased):
    pin, present = json.loads(PIN.read_text()), digests()
    if pin["version"] >= version() and changed(pin["reports"], present) and not is_unreleased:
        sys.exit(f"Reports have changed. {RAISE_THE_VERSION} If no user has this version yet, add UNRELEASED=1.")
    PIN.write_text(json.dumps({"version": version(), "reports": present}, indent=2) + "\n")


if __name__ == "__main__":
    write_pin("--unreleased" in sys.argv)
