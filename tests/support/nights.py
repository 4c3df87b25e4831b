"""Made-up runs of one job, all recent, whose one join is as skewed as a test needs."""
import time

from eventlog import MIB, Log, skewed
from program import FIXTURES

MINUTE_MS = 60_000
FIRST_MS = int(time.time() * 1000) - 600 * MINUTE_MS


def gate_case(name):
    return FIXTURES / "cases" / "gate" / f"{name}.zstd"


def empty_night(number, name="job", first_ms=FIRST_MS, **options):
    log = Log(app_id=f"app-{name}-{number}", **options)
    log.now = first_ms + number * MINUTE_MS
    log.events[-1].update({"App Name": name, "Timestamp": log.now})
    return log


def night(number, hot=100, name="job", first_ms=FIRST_MS, ended=True, **join):
    """The log of run `number`, whose hot partition has `hot` MiB against 2 in the 15 others."""
    sizes = skewed(int(hot * MIB), partitions=16)
    return empty_night(number, name, first_ms).join(sizes, [MIB] * 16, mappers=8, **join).text(ended)
