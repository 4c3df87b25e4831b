"""Accepted findings, through the API and in a file."""
import datetime
import json

import pytest
from nights import gate_case, night
from program import unskew

TODAY = datetime.datetime.now(datetime.timezone.utc).date()
LATER, YESTERDAY = (str(TODAY + datetime.timedelta(days)) for days in (30, -1))
TERMS = {"reason": "The big customer moves out", "until": LATER}
ACCEPTED = "/v1/jobs/job/accepted"


def gated(server, number, hot=100, **query):
    return server.post("/v1/runs", night(number, hot), expect="any", **(query or {"fail_on": "low"})).json


def accept_first(server, **query):
    finding = gated(server, 0, **query)["breaches"][0]["id"]
    server.put(f"{ACCEPTED}/{finding}", TERMS)
    return finding


def test_it_is_let_through_until_it_gets_worse_or_is_withdrawn(server):
    finding = accept_first(server)
    passed = gated(server.restart(), 1, 120)
    assert passed["status"] == "passed" and passed["tolerated"][0]["acceptance"] == {"state": "holds", **TERMS}
    assert gated(server, 2, 130)["breaches"][0]["acceptance"]["state"] == "outgrown"
    assert gated(server, 3, job="other", fail_on="low")["status"] == "failed"
    server.delete(f"{ACCEPTED}/{finding}")
    assert gated(server, 4)["status"] == "failed"
    server.delete(f"{ACCEPTED}/{finding}", expect=404)


def test_it_holds_through_its_last_day_and_leaves_no_baseline_behind(server):
    accept_first(server, baseline="previous")
    [entry] = server.get(ACCEPTED).json["accepted"]
    for number, (until, status) in enumerate([(LATER, "passed"), (YESTERDAY, "failed")], 1):
        [stored] = server.put(ACCEPTED, {"accepted": [{**entry, "until": until}]}).json["accepted"]
        assert (gated(server, number, baseline="previous")["status"], stored["expired"]) == (status, status == "failed")
    assert server.put(ACCEPTED, {"accepted": [{**entry, "until": str(TODAY)}]}).json["accepted"][0]["expired"] is (
        datetime.datetime.now(datetime.timezone.utc).date() > TODAY)


def test_it_excuses_no_other_finding_and_no_crash(server):
    accept_first(server)
    assert server.post("/v1/runs", night(1, tables=("a", "b")), fail_on="low", expect=409).json["status"] == "failed"
    assert server.post("/v1/runs", night(2, ended=False), fail_on="low", expect=409).json["status"] == "inconclusive"


@pytest.mark.parametrize("body, words", [({"until": LATER}, "reason"), ({**TERMS, "reason": " "}, "a reason is needed"),
                                         ({**TERMS, "until": "03/04/2099"}, "YEAR-MONTH-DAY"),
                                         ({**TERMS, "until": "2099-02-30"}, "YEAR-MONTH-DAY"),
                                         ({**TERMS, "until": YESTERDAY}, "past"), ("[", "the body")])
def test_bad_terms_are_refused(server, body, words):
    finding = gated(server, 0)["breaches"][0]["id"]
    assert words in server.put(f"{ACCEPTED}/{finding}", body, expect=422).detail
    server.put(f"{ACCEPTED}/{'0' * 16}", TERMS, expect=404)
    assert server.get(ACCEPTED).json == {"accepted": []}


def test_a_date_may_be_spelled_in_any_way_that_means_one_day(server):
    def until(text):
        entry = {"id": "0" * 16, "reason": "r", "until": text, "max_ratio": 5}
        return server.put(ACCEPTED, {"accepted": [entry]}, expect="any").json.get("accepted", [{}])[0].get("until")

    spellings = ["2099/3/31", "31.03.2099", "3/31/2099", " 31 Mar 2099", "March 31, 2099"]
    assert {until(text) for text in spellings} == {"2099-03-31"} and until("03/03/2099") == "2099-03-03"
    assert {until(text) for text in ["04/03/2099", "31/03/99", "March 2099", "2099", "2099-13-01", "soon"]} == {None}


def analyze(log, file, *rules, expect):
    return unskew("analyze", "-", *(rules or ["--fail-on=low"]), "--accepted", file, stdin=log, expect=expect)


def test_the_file_serves_the_command_line_and_the_service(server, tmp_path):
    file, terms = tmp_path / "skew-accepted.json", ["--reason", TERMS["reason"], "--until", LATER]
    for log in (night(0, 50), night(0, tables=("a", "b")), night(0)):
        unskew("accept", "-", *terms, stdin=log, cwd=tmp_path)
    assert len(json.loads(file.read_text())["accepted"]) == 2
    assert f"accepted until {LATER}: The big" in analyze(night(1, 120), file, expect=0).stdout
    assert "worse than it was accepted" in analyze(night(1, 130), file, expect=1).stdout
    server.put(ACCEPTED, file)
    assert [gated(server, number, hot)["status"] for number, hot in [(1, 120), (2, 130)]] == ["passed", "failed"]
    file.write_bytes(server.get(ACCEPTED).body)
    analyze(night(1, 120), file, expect=0)


@pytest.mark.parametrize("accepted, worse, rule", [("low", "ten_hot", "--fail-on=low"),
                                                   ("low", "same_share_high", "--fail-on=low"),
                                                   ("ratio_2_9", "low", "--max-ratio=2")])
def test_each_way_of_getting_worse_ends_it(tmp_path, accepted, worse, rule):
    file = tmp_path / "accepted.json"
    [breach] = unskew("analyze", gate_case(accepted), rule, "--format=json", expect=1).json["breaches"]
    unskew("accept", gate_case(accepted), "--finding", breach["id"], "--reason=r", "--until", LATER, "--file", file)
    analyze(gate_case(accepted).read_bytes(), file, rule, expect=0)
    analyze(gate_case(worse).read_bytes(), file, rule, expect=1)


def test_an_entry_by_hand_gives_a_ratio_and_a_mistake_is_named(tmp_path):
    file = tmp_path / "accepted.json"
    entry = {"id": unskew("analyze", "-", "--format=json", stdin=night(0)).json["findings"][0]["id"], **TERMS}
    file.write_text("\ufeff" + json.dumps({"accepted": [{**entry, "max_ratio": 40}]}, indent=1).replace("\n", "\r\n"))
    analyze(night(1), file, expect=0)
    analyze(night(1, 130), file, expect=1)
    for entries, words in [([entry], "max_ratio"), ([{**entry, "max_ratio": 9, "untill": 1}], "untill"),
                           ([{**entry, "max_ratio": 9}] * 2, "twice"), ([{**entry, "id": "join"}], "hex digits")]:
        file.write_text(before := json.dumps({"accepted": entries}))
        assert words in analyze(night(1), file, expect=2).stderr
        unskew("accept", "-", "--reason=r", "--until", LATER, "--file", file, stdin=night(0), expect=2)
        assert file.read_text() == before
