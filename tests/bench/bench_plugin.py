"""What the plugin costs and gains on bench_salting's join, with the real service choosing the cures."""
import os
import statistics
import sys
import tempfile
from pathlib import Path

from bench_salting import ROUNDS, TUNED_AQE, measure, report, task_cpu
from harness import heading

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("support", "spark")]
from plugin_support import jar, plugin_settings  # noqa: E402
from program import Server  # noqa: E402

OFF = {"spark.unskew.mode": "off"}


def described(how, description):
    """The description keeps the plugin from taking one contender for another."""
    def join(left, right):
        left.sparkSession.sparkContext.setJobDescription(description)
        return left.join(right, ["k"], how)
    return join


def observing(folder, settings):
    """A difference of a few percent needs many rounds, each compared with its neighbour."""
    join = described("inner", "observed")
    results = measure(folder, {"off": (join, OFF), "observe": (join, {"spark.unskew.mode": "observe"})}, settings,
                      4 * ROUNDS)
    off, observed = ([task_cpu(run) for run in runs] for runs in results.values())
    low, middle, high = statistics.quantiles([100 * (after / before - 1) for before, after in zip(off, observed)])
    heading(f"Observing adds {middle:.1f}% to {statistics.median(off):.2f} s of task CPU "
            f"(quartiles of {len(off)} rounds: {low:.1f}% and {high:.1f}%)")


def curing(folder, settings):
    """The warm-up round is the first run, from which the service makes its cures."""
    contenders = {}
    for how in "inner", "full_outer":
        contenders[how, "plain"] = described(how, "plain"), OFF
        contenders[how, "tuned AQE"] = described(how, "tuned"), {**OFF, **TUNED_AQE}
        contenders[how, "plugin"] = described(how, "cured"), {}
        if how == "inner":
            contenders[how, "plugin, AQE off"] = described(how, "salted"), {"spark.sql.adaptive.enabled": "false"}
    report(measure(folder, contenders, settings))


if __name__ == "__main__":
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    with tempfile.TemporaryDirectory() as scratch, Server(scratch, checked=False) as server:
        for part in curing, observing:
            part(Path(scratch), {**plugin_settings(server.url), "spark.jars": str(jar())})
