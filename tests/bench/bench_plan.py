"""A plan of 10,000 hot keys over 10,000 partitions, with every alternative; over HTTP also checked and stored."""
import json
import random
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

from harness import heading, row, side_by_side  # noqa: E402
from program import UNSKEW, Server, unskew  # noqa: E402

KEYS = PARTITIONS = 10_000


def measure(server, folder, left, right=None, **fields):
    spec = {"partitions": PARTITIONS, "keys": [{"name": "k", "type": "bigint"}], **fields}
    arguments, tables = ["plan", folder / "spec.json", "--format", "json"], {}
    for side, flag, rows in ("left", "--keys", left), ("right", "--right-keys", right):
        if rows:
            path = folder / f"{side}.csv"
            path.write_text("k,count\n" + "".join(f"{key},{count}\n" for key, count in enumerate(rows)))
            arguments += [flag, path]
            server.post(f"/v1/hot-keys/{side}", path)
            tables[side] = {"hot_keys": side}
    (folder / "spec.json").write_text(json.dumps(spec))
    times = side_by_side({"command": [UNSKEW, *arguments],
                          "put": lambda: server.put("/v1/plans/bench", {**spec, **tables}),
                          "forget": lambda: server.delete("/v1/plans/bench")})
    return times, unskew(*arguments).json


def main():
    generator = random.Random(1)
    falling = [10**10 // rank for rank in range(1, KEYS + 1)]
    level = [generator.randint(10**6, 10**8) for _ in range(KEYS)]
    shapes = {
        "Zipf": dict(left=falling),
        "1 to 100 million rows each": dict(left=level),
        "the same, target_rows 1 million": dict(left=level, target_rows=10**6),
        "Zipf on both sides": dict(left=falling, right=falling),
    }
    heading(f"Planning {KEYS:,} keys over {PARTITIONS:,} partitions")
    with tempfile.TemporaryDirectory() as folder, Server(folder, checked=False) as server:
        for name, shape in shapes.items():
            times, plan = measure(server, Path(folder), **shape)
            pieces = sum(hot["pieces"] for hot in plan["hot_keys"])
            row(name, times["command"], f"{times['put'] * 1000:.0f} ms over HTTP; "
                                        f"{plan['strategy']}, {len(plan['hot_keys']):,} keys in {pieces:,} pieces")


if __name__ == "__main__":
    main()
