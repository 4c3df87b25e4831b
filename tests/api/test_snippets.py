"""What code an advice comes with. tests/spark runs it."""
import pytest
from expectations import report_of
from program import FIXTURES, unskew
from reruns import lab_path

QUERIES = FIXTURES / "cases" / "queries"


def advice_of(log, strategy, words=""):
    return next(advice for finding in report_of(log)["findings"] if words in finding["title"]
                for advice in finding["advice"] if advice["strategy"] == strategy)


@pytest.mark.parametrize("log, strategy", [
    (lab_path("group_collect"), "rewrite_aggregate"), (QUERIES / "clicks.zstd", "rewrite_window"),
    (lab_path("join_many_to_many"), "pre_aggregate")], ids=["collect_list", "lag", "pre_aggregate"])
def test_a_rewrite_without_code_says_so_and_promises_no_time(log, strategy):
    advice = advice_of(log, strategy)
    assert "no code" in advice["why"] and advice["expected_task_ms"] is None and "snippet" not in advice


def test_the_text_report_promises_no_time_either():
    assert "should fall" not in unskew("analyze", lab_path("group_collect")).stdout


@pytest.mark.parametrize("log, strategy, words, hint", [
    (QUERIES / "dbt_project.zstd", "broadcast", "raw.campaigns", "/*+ BROADCAST(`campaigns`) */"),
    (QUERIES / "hidden_terms.zstd", "broadcast", "orders", "/*+ BROADCAST(?) */"),
    (QUERIES / "hidden_terms.zstd", "rebalance", "order day", "/*+ REBALANCE(`order day`) */"),
])
def test_sql_gets_a_hint(log, strategy, words, hint):
    assert advice_of(log, strategy, words)["sql_hint"].splitlines()[-1] == hint


def test_a_write_of_five_keys_is_cut_into_few_ranges():
    advice = advice_of(QUERIES / "clicks.zstd", "repartition", "write of out_clicks")
    assert 'repartitionByRange(8, "country"' in advice["snippet"]
