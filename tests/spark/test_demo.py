"""`make demo`, which is also the one test that gives the plugin's flags to spark-submit."""
import os
import re
import subprocess
import sys

from plugin_support import jar
from program import ROOT, UNSKEW


def test_the_demonstration_ends_with_an_even_run():
    printed = subprocess.run([ROOT / "scripts" / "run-demo", UNSKEW, jar(), sys.executable], cwd=ROOT, check=True,
                             stdout=subprocess.PIPE, text=True,
                             env={**os.environ, "SPARK_SUBMIT_OPTS": "-XX:TieredStopAtLevel=1"}).stdout
    first, second = [" ".join(run.split()) for run in printed.split("=== The second run")]
    assert "Key 17 has" in first and "The next run is cured by placed salts" in first
    assert float(re.search(r"The fullest task has ([\d.]+) times the mean", second)[1]) <= 1.5
    assert "no skew to fix" in second and "both runs gave the same result" in second
