"""A refresh of a hot-key table that 300 plans use, while another client keeps writing."""
import sys
import tempfile
import threading
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

from harness import heading, row  # noqa: E402
from program import Server  # noqa: E402

PLANS, KEYS, DAYS = 300, 20_000, 3
TABLE, OTHER_TABLE = "/v1/hot-keys/payments.k", "/v1/hot-keys/other.k"


def counts(day):
    """Each day has other hot keys, so that every plan gets new salts."""
    return "k,count\n" + "".join(f"{day * KEYS + rank},{10**10 // rank}\n" for rank in range(1, KEYS + 1))


def write_meanwhile(server, work):
    """Returns how long `work` took, and each of the small writes that were made during it."""
    thread, writes, started = threading.Thread(target=work), [], time.perf_counter()
    thread.start()
    while thread.is_alive():
        before = time.perf_counter()
        server.post(OTHER_TABLE, "k,count\n1,5\n")
        writes.append(time.perf_counter() - before)
        time.sleep(0.005)
    return time.perf_counter() - started, writes


def main():
    heading(f"A refresh of {KEYS:,} keys with {PLANS} plans on the table")
    with tempfile.TemporaryDirectory() as folder, Server(folder, checked=False) as server:
        server.post(TABLE, counts(0))
        for number in range(PLANS):
            server.put(f"/v1/plans/p{number}", {"keys": [{"name": "k", "type": "bigint"}], "strategy": "salt",
                                                "partitions": 2000 + number, "left": {"hot_keys": "payments.k"}})
        _, idle = write_meanwhile(server, lambda: time.sleep(1))
        row("the longest write to an idle service", max(idle), f"of {len(idle)}")
        for day in range(1, DAYS + 1):
            body, replies = counts(day), []
            seconds, writes = write_meanwhile(server, lambda: replies.append(server.post(TABLE, body)))
            assert sum(plan["changed"] for plan in replies[0].json["plans"]) == PLANS
            row(f"refresh {day}", seconds, f"the longest of {len(writes)} other writes: {max(writes) * 1000:.0f} ms")


if __name__ == "__main__":
    main()
