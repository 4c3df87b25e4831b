"""A spec that is made from a finding is the logged query, or there is none."""
import pytest
from program import FIXTURES
from reruns import lab_path

HIDDEN_TERMS = FIXTURES / "cases" / "queries" / "hidden_terms.zstd"
PLAN = "/v1/plans/p"


def spec_of(server, log, words=""):
    findings = server.post("/v1/runs", log).json["findings"]
    return {"finding": next(finding["id"] for finding in findings if words in finding["title"])}


def test_a_join_that_may_hide_a_term_needs_the_users_own_on(server):
    spec = spec_of(server, HIDDEN_TERMS, "orders and custs")
    stored = server.put(PLAN, spec).json["spec"]
    assert stored["needs_on"] and stored["left"]["table"] == "orders" and "table" not in stored["right"]
    assert "needs_on" in server.get(f"{PLAN}/code", lang="sql", expect=422).detail
    stated = server.put(PLAN, {**spec, "condition": "custs.active"}).json["spec"]
    assert "needs_on" not in stated and stated["right"]["alias"] == "custs"
    assert server.put(PLAN, {**spec, "needs_on": False}).json["spec"]["needs_on"] is False


def test_a_join_of_two_whole_tables_on_plain_columns_needs_nothing_more(server):
    stored = server.put(PLAN, spec_of(server, HIDDEN_TERMS, "pay and mer")).json["spec"]
    assert "needs_on" not in stored
    assert stored["keys"] == [{"name": "merchant_id", "type": "bigint", "right_name": "id"}]
    assert server.put(PLAN, {"finding": stored["finding"], "keys": ["merchant_id"]}).json["spec"] == stored


def test_columns_that_the_user_cast_are_never_joined_raw(server):
    spec = spec_of(server, HIDDEN_TERMS, "events and days")
    assert "plain columns" in server.put(PLAN, spec, expect=422).detail
    assert server.put(PLAN, {**spec, "keys": ["ts"]}).json["spec"]["needs_on"]
    assert server.put(PLAN, {**spec, "needs_on": True}).json["spec"]["keys"] == [{"name": "key_1", "type": "date"}]
    assert "table" not in server.put(PLAN, {**spec, "keys": ["day"]}).json["spec"]["left"]


TOP = {"function": "rank", "order_by": [{"column": "payment_id"}], "limit": 3}


@pytest.mark.parametrize("case, given, logged", [
    ("window", {"aggregates": [{"function": "sum", "column": "amount"}]}, "sum(amount) over ordered rows"),
    ("window", {"top": TOP}, "computes sum(amount)"),
    ("window", {"operation": "aggregate", "aggregates": [{"function": "count"}]}, "operation is window"),
    ("group_collect", {"aggregates": [{"function": "collect_set", "column": "memo"}]}, "collect_list(memo)"),
    ("join_full_outer", {"join_type": "left"}, "join_type is full_outer"),
    ("join_full_outer", {"operation": "window", "top": TOP}, "operation is join"),
    ("join_full_outer", {"keys": ["payment_id"]}, "the key merchant_id"),
    ("join_full_outer", {"keys": ["merchant_id", "day"]}, "1 key(s)"),
    ("join_full_outer", {"keys": [{"name": "merchant_id", "right_name": "id"}]}, "the key merchant_id"),
    ("join_full_outer", {"keys": [{"name": "merchant_id", "null_safe": True}]}, "with ="),
    ("join_full_outer", {"keys": [{"name": "merchant_id", "type": "string"}]}, "as bigint"),
])
def test_a_spec_that_contradicts_its_finding_is_refused(server, case, given, logged):
    assert logged in server.put(PLAN, {**spec_of(server, lab_path(case)), **given}, expect=422).detail


@pytest.mark.parametrize("case, missing", [("group_collect", "aggregates"), ("window", "top")])
def test_a_finding_asks_for_what_its_log_lacks(server, case, missing):
    assert missing in server.put(PLAN, spec_of(server, lab_path(case)), expect=422).detail
