"""Times commands side by side. They take turns, so that a noisy moment falls on all of them alike."""
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

CACHE = Path(os.environ.get("UNSKEW_CACHE", Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "unskew"))


class Seconds(float):
    """A time that a peer took of itself, without its start."""


def run_once(job):
    """`job` is a command, or a function to call, which may return Seconds to stand for its time."""
    started = time.perf_counter()
    if callable(job):
        if isinstance(result := job(), Seconds):
            return result
    else:
        subprocess.run([str(word) for word in job], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def peak_mib(command):
    """Through GNU time, since a child of this process would start with our own memory on its account."""
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *map(str, command)], stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, check=True)
    return int(done.stderr.split()[-1]) / 1024


def memory_mib(process, field="VmHWM"):
    """A running process's peak memory, or with "VmRSS" what it holds now."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) / 1024


def run_parts(parts):
    """Runs the parts that the command line names, or else all."""
    if unknown := set(sys.argv[1:]) - parts.keys():
        sys.exit(f"no part is named {unknown.pop()}; the parts are {', '.join(parts)}")
    for name in sys.argv[1:] or parts:
        parts[name]()


def side_by_side(jobs, rounds=7):
    """Each job's median time, after one round to warm the caches."""
    times = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            times[name].append(run_once(job))
    return {name: statistics.median(seconds[1:]) for name, seconds in times.items()}


def heading(text):
    print(f"\n{text}", flush=True)


def row(label, seconds, remark=""):
    print(f"  {label:<44}{seconds * 1000:>10.1f} ms   {remark}".rstrip(), flush=True)


def note(text):
    print(text, file=sys.stderr, flush=True)
