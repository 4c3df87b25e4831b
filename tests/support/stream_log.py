"""A streaming log of any length, made by repeating one real micro-batch of tests/fixtures/cases/stream.

Each copy differs from the last wherever Spark's own batches do: in ids and times, and in the epoch, state version,
plan id and object address that stand in the plan's text. So no two plans have the same text."""
import json
import random
import re
import subprocess
from pathlib import Path

FIVE_BATCHES = Path(__file__).resolve().parents[1] / "fixtures" / "cases" / "stream" / "five_batches.zstd"
HOT_BYTES, HOT_ROWS = 50 << 20, 2_000_000
PERIOD_MS = 60_000
FIRST_STAGE, STAGES_A_BATCH = 4, 2

# What stands before a number, and how much the number grows from one batch to the next.
GROWTH = {
    r'"(?:executionId|rootExecutionId|Stage ID)":|"spark\.sql\.execution\.(?:root\.)?id":"': 2,
    r'"Job ID":|"batchId":|"streaming\.sql\.batchId":"|batch = |epoch: |ver = ': 1,
    r'"Task ID":': 4,
    r'"(?:ID|accumulatorId)":|plan_id=|\[\[': 250,
    r'"(?:time|Submission Time|Completion Time|Launch Time|Finish Time)":': PERIOD_MS,
}
NUMBER = re.compile("(?:" + "|".join(f"({before})" for before in GROWTH) + r")(\d+)")
ADDRESS = re.compile(r"(?<=/0x[0-9a-f]{16}@)[0-9a-f]+")


def seed():
    """The events before the first batch, and those of the third batch, by which the JVM is warm."""
    text = subprocess.run(["zstd", "-dc", FIVE_BATCHES], capture_output=True, check=True).stdout
    events = [json.loads(line) for line in text.splitlines()]
    ends = [place for place, event in enumerate(events) if event["Event"].endswith("QueryProgressEvent")]
    start = next(place for place, event in enumerate(events) if event["Event"].endswith("SQLExecutionStart"))
    return events[:start], events[ends[1] + 1:ends[2] + 1]


def line(event):
    return json.dumps(event, separators=(",", ":")) + "\n"


def open_slots(events):
    """Marks the numbers that no pattern can find: ids in lists, and the load of the task that may be hot."""
    for event in events:
        for holder in (event, event.get("Stage Info", {}), *event.get("Stage Infos", ())):
            for name in {"Stage IDs", "Parent IDs"} & holder.keys():
                holder[name] = [f"<<stage {stage}>>" for stage in holder[name]]
    task = [event for event in events if event["Event"] == "SparkListenerTaskEnd"][-1]
    info, metrics = task["Task Info"], task["Task Metrics"]
    read = metrics["Shuffle Read Metrics"]
    for holder, name, kind in ((read, "Local Bytes Read", "bytes"), (read, "Total Records Read", "rows"),
                               (metrics, "Executor Run Time", "ms"), (info, "Finish Time", "finish")):
        holder[name] = f"<<{kind} {holder[name]}>>"
    for update in info["Accumulables"]:
        if kind := {"local bytes read": "bytes", "records read": "rows"}.get(update["Name"]):
            update["Update"] = f'"<<{kind} {update["Update"]}>>"'


class StreamLog:
    def __init__(self):
        head, batch = seed()
        self.head = "".join(map(line, head)).encode()
        self.last_ms = max(event.get("time", 0) for event in batch)
        open_slots(batch)
        steps = list(GROWTH.values())

        def mark(match):
            which = next(place for place, before in enumerate(match.groups()) if before)
            return f"{match[which + 1]}<{steps[which]} {match[len(steps) + 1]}>"

        text = ADDRESS.sub("<address 0>", NUMBER.sub(mark, "".join(map(line, batch)).replace("%", "%%")))
        text = re.sub(r'"<<(\w+ \d+)>>"', r"<\1>", re.sub(r'\\"<<(\w+ \d+)>>\\"', r"<\1>", text))
        pieces = re.split(r"<(\w+) (\d+)>", text)
        self.template = b"%d".join(piece.encode() for piece in pieces[::3])
        self.slots = list(zip(pieces[1::3], map(int, pieces[2::3])))

    def batch(self, number, chance, heat):
        """`heat` is 0 for an even batch. At 1 its last task reads HOT_BYTES more, and takes ten seconds longer."""
        delay_ms = int(10_000 * heat) + chance.randrange(20)
        added = {str(step): step * number for step in GROWTH.values()}
        added.update(stage=STAGES_A_BATCH * number, address=chance.getrandbits(26), ms=delay_ms,
                     finish=PERIOD_MS * number + delay_ms, bytes=int(HOT_BYTES * heat) + chance.randrange(100),
                     rows=int(HOT_ROWS * heat) + chance.randrange(10))
        return self.template % tuple([base + added[kind] for kind, base in self.slots])

    def pieces(self, batches, heat=lambda number: 0):
        chance = random.Random(1)
        yield self.head
        for number in range(batches):
            yield self.batch(number, chance, heat(number))
        yield line({"Event": "SparkListenerApplicationEnd", "Timestamp": self.last_ms + PERIOD_MS * batches}).encode()


def write_stream(path, batches, heat=lambda number: 0):
    with open(path, "wb") as out:
        out.writelines(StreamLog().pieces(batches, heat))
    return path


def reading_stage(batch):
    """The id of the stage that holds a batch's hot task."""
    return FIRST_STAGE + STAGES_A_BATCH * batch + 1
