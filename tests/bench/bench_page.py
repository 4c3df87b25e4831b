"""Each feature of the web page, from a user's action until its result is drawn. page_timings.js does the timing."""
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

import large_logs  # noqa: E402
from harness import heading  # noqa: E402


def main():
    tasks = large_logs.tasks_log()
    inputs = [large_logs.small_log(), tasks, large_logs.rolling(tasks), large_logs.stream_log(100_000)]
    heading("The page in Chromium, on a small and a large input")
    subprocess.run(["node", Path(__file__).with_name("page_timings.js"), *inputs], check=True)


if __name__ == "__main__":
    main()
