"""Whatever table the plugin is given, a query returns the same rows and columns.

PLUGIN_SEEDS=1000-3000 tries other queries."""
import os
from collections import Counter

import pytest

from plugin_queries import draw_cure, draw_query, open_tables, write_tables

pytestmark = pytest.mark.every_spark

SEEDS = range(*map(int, os.environ.get("PLUGIN_SEEDS", "0-340").split("-")))


def name_of(seed):
    """In letters, as the plugin takes a long number in a description for a date."""
    return "query " + str(seed).translate(str.maketrans("0123456789", "ghijklmnop"))


def outcome(spark, seed):
    text, settings = draw_query(seed)
    for name, value in settings.items():
        spark.conf.set(name, value)
    spark.sparkContext.setJobDescription(name_of(seed))
    frame = spark.sql(text)
    # As text, which tells -0.0 from 0.0 and takes NaN for itself.
    return frame.schema.json(), Counter(map(repr, frame.collect()))


def test_no_cure_changes_a_row_or_a_column(stand_in, tmp_path):
    with stand_in.application() as spark:
        write_tables(spark, tmp_path)
        open_tables(spark, tmp_path)
        plain = {seed: outcome(spark, seed) for seed in SEEDS}
        spark.conf.set("spark.unskew.mode", "off")
        for seed in SEEDS[::17]:
            assert outcome(spark, seed) == plain[seed], "observing changed the result"

    seeds = {name_of(seed): seed for seed in SEEDS}
    cures = {operator["fingerprint"]: draw_cure(operator, seeds[operator["description"]])
             for operator in stand_in.operators() if operator["description"] in seeds}
    stand_in.cures = [cure for cure, _ in cures.values()]
    with stand_in.application() as spark:
        open_tables(spark, tmp_path)
        differing = [seed for seed in SEEDS if outcome(spark, seed) != plain[seed]]
    assert not differing, [(seed, draw_query(seed)) for seed in differing[:5]]

    applied = [operator for operator in stand_in.operators() if operator["applied"]]
    declined = Counter(operator["declined"] for operator in stand_in.operators())
    assert len({operator["description"] for operator in applied}) >= len(SEEDS) * 300 // 340, declined
    assert {(operator["join_type"], cures[operator["fingerprint"]][1]) for operator in applied} >= {
        (join_type, table) for table in ("fresh", "stale", "hostile")
        for join_type in ("inner", "left_outer", "right_outer", "full_outer", "left_semi", "left_anti", "existence")}
    assert "it does not fit the query" not in declined
