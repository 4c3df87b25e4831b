"""`unskew validate`, and validations over HTTP."""
import gzip
import json

import contract
import pytest
from samples import REFERENCE_SPEC, as_csv, manual, reference_rows, validate

ROWS = reference_rows(12_000)
LEFT = as_csv("i k", ROWS)
LEFT_WITH_UNMATCHED = as_csv("i k", ROWS + [(20_001, None), (20_002, 5000)])
RIGHT = as_csv("k name", [(k, f"shop {k}") for k in range(1000)])
COUNTS = "k,count\n0,9600\n"
SALT = {"strategy": "salt", "left": {"rows": 12_000}}


@pytest.fixture
def verdict(tmp_path):
    def run(fields, left=LEFT, right=RIGHT, **counts):
        samples = {"left": left, "right": right} if right else {"left": left}
        spec = {name: value for name, value in {**REFERENCE_SPEC, **fields}.items() if value is not None}
        outcome = validate(tmp_path, spec, "--format", "json", **samples, **counts)
        assert outcome.status != 2, outcome.stderr
        contract.check_schema(outcome.json, "Verdict")
        assert outcome.status == {"passed": 0, "failed": 1, "inconclusive": 3}[outcome.json["status"]]
        return outcome.json
    return run


def problems(verdict):
    return {problem["code"]: problem for problem in verdict["problems"]}


def test_the_published_experiment_is_reproduced_and_beaten(verdict):
    left = as_csv("i k", reference_rows())
    theirs, ours = verdict(manual(), left), verdict({"strategy": "salt"}, left)
    assert theirs["plain"]["max_partition_output_rows"] == 197_242
    assert theirs["planned"]["max_partition_output_rows"] == 78_149
    assert (theirs["status"], list(problems(theirs))) == ("passed", ["pieces_collide"])
    assert ours["planned"]["max_partition_output_rows"] <= 33_000
    assert (ours["status"], ours["planned"]["rows"], ours["problems"]) == ("passed", 240_000, [])


@pytest.mark.parametrize("strategy", ["auto", "none", "salt", "salt_2d", "isolate_broadcast"])
@pytest.mark.parametrize("join_type", ["inner", "left", "right", "full", "semi", "anti"])
def test_our_plans_pass(tmp_path, join_type, strategy):
    spec = {**REFERENCE_SPEC, "join_type": join_type, "strategy": strategy}
    outcome = validate(tmp_path, spec, left=LEFT_WITH_UNMATCHED, right=RIGHT + "7000,closed\n")
    if strategy == "salt_2d" and join_type != "inner" and outcome.status == 2:
        assert "salt_2d" in outcome.stderr
    else:
        assert outcome.status == 0 and outcome.stdout.startswith("passed: "), outcome


def test_copying_the_preserved_side_multiplies_rows(verdict):
    found = verdict({"join_type": "right", **manual(salts=4)}, as_csv("i k", [(0, 1), (1, 1)]), "k,name\n1,a\n2,b\n")
    assert (found["status"], found["equivalent"]) == ("failed", False)
    assert (found["plain"]["rows"], found["planned"]["rows"]) == (3, 8)
    problem = problems(found)["rows_multiplied"]
    assert "The right side is copied" in problem["detail"] and "Salt the right side" in problem["detail"]
    assert problem["examples"] == [{"left": None, "right": {"k": 2, "name": "b"}, "plain": 1, "planned": 4}]


@pytest.mark.parametrize("value, reason", [(-3, "use pmod"), (None, "the salt is NULL")])
def test_a_salt_without_a_copy_loses_rows(verdict, value, reason):
    problem = problems(verdict(manual(), as_csv("i k", ROWS + [(value, 0)])))["rows_lost"]
    assert reason in problem["detail"]
    assert problem["examples"] == [
        {"left": {"i": value, "k": 0}, "right": {"k": 0, "name": "shop 0"}, "plain": 1, "planned": 0}]


def test_equal_counts_do_not_hide_different_rows(verdict):
    found = verdict({"join_type": "left", **manual()}, LEFT_WITH_UNMATCHED + "-3,0\n")
    assert found["plain"]["rows"] == found["planned"]["rows"]
    assert found["status"] == "failed" and {"rows_lost", "rows_multiplied"} <= set(problems(found))


def test_a_hashed_salt_keeps_null_and_negative_rows(verdict):
    assert verdict(manual(function="xxhash64"), LEFT + "-3,0\n,0\n")["status"] == "passed"


def test_a_salt_from_the_key_spreads_nothing(verdict):
    found = verdict(manual("k"))
    assert found["equivalent"] and "join key" in problems(found)["constant_salt"]["detail"]


@pytest.mark.parametrize("fields", [manual("day"), {"strategy": "salt", "left": {"row_id": ["day"]}}])
def test_a_salt_that_hardly_varies_within_the_hot_key_is_named(verdict, fields):
    found = verdict(fields, as_csv("day k", [(i if k else i % 2, k) for i, k in ROWS]))
    assert found["equivalent"] and "within key 0" in problems(found)["constant_salt"]["detail"]


@pytest.mark.parametrize("fields", [manual(salts=32), {"strategy": "salt", "target_rows": 300}])
def test_too_few_partitions_are_named(verdict, fields):
    assert "too few partitions" in problems(verdict(fields))["pieces_collide"]["detail"]


def test_blanket_copies_that_cost_more_than_the_skew_are_named(verdict):
    assert "excess_copies" not in problems(verdict(manual(salts=4)))
    large = as_csv("k name", [(k, "x") for k in range(20_000)])
    assert "60,000 more rows" in problems(verdict(manual(salts=4), right=large))["excess_copies"]["detail"]


def test_a_load_that_gets_worse_is_named(verdict):
    found = verdict(SALT, RIGHT + "0,again\n", LEFT, keys=COUNTS)
    assert found["planned"]["shuffled_rows"] > 2 * found["plain"]["shuffled_rows"]
    assert "swapped" in problems(found)["load_worse"]["detail"]
    assert "load_worse" not in problems(verdict(SALT, keys=COUNTS))


def test_a_hot_key_that_the_table_lacks_is_named(verdict):
    assert verdict(SALT, keys=COUNTS)["problems"] == []
    found = verdict(SALT, as_csv("i k", ROWS + [(i, 77) for i in range(6000)]), keys=COUNTS)
    assert found["status"] == "passed" and "key 77" in problems(found)["unlisted_hot_key"]["detail"]


@pytest.mark.parametrize("fields, files, lack", [
    (SALT, {"left": as_csv("i k", [row for row in ROWS if row[1]]), "keys": COUNTS}, "no hot key"),
    ({}, {"left": as_csv("i k", [(i, i % 500) for i in range(5000)])}, "no hot key"),
    (manual(), {"left": as_csv("i k", [(i, i % 500) for i in range(5000)])}, "no hot key"),
    (SALT, {"left": as_csv("i k", [(i, i % 500) for i in range(5000)]), "keys": COUNTS}, "no hot key"),
    ({"strategy": "salt", "partitions": 200}, {"left": as_csv("i k", [(i, i % 100) for i in range(999)])}, "no hot"),
    ({}, {"right": "k,name\n5000,x\n"}, "No left row matches"),
    ({}, {"left": "i,k\n"}, "No left row matches"),
    ({"join_type": "left"}, {}, "no unmatched left row"),
    ({"join_type": "full"}, {"left": LEFT_WITH_UNMATCHED, "right": "k,name\n0,x\n"}, "no unmatched right row"),
])
def test_a_sample_that_proves_nothing_is_inconclusive(verdict, fields, files, lack):
    found = verdict(fields, **files)
    assert (found["status"], found["equivalent"]) == ("inconclusive", True)
    assert lack in problems(found)["weak_sample"]["detail"]


def test_a_tiny_sample_is_enough_where_counts_say_which_key_is_hot(verdict):
    assert verdict(SALT, as_csv("i k", enumerate([0, 0, *range(1, 9)])), keys=COUNTS)["status"] == "passed"


def test_ten_billion_output_rows_are_compared_without_being_made(verdict, tmp_path):
    side = as_csv("i k", [(i, 0) for i in range(100_000)])
    found = verdict({"partitions": 200}, side, side.replace("i,", "j,", 1))
    assert (found["status"], found["planned"]["rows"]) == ("passed", 10_000_000_000)
    wrong = verdict(manual(), side + "-1,0\n", side.replace("i,", "j,", 1))
    assert problems(wrong)["rows_lost"]["examples"][0]["left"] == {"i": -1, "k": 0}
    copied = verdict({"join_type": "left", **manual("j", 200_000, "right")}, side, side.replace("i,", "j,", 1))
    assert problems(copied)["rows_multiplied"]["examples"][0]["planned"] == 100_000
    spec = {**REFERENCE_SPEC, "condition": "i < j"}
    refusal = validate(tmp_path, spec, left=side, right=side.replace("i,", "j,", 1), expect=2)
    assert "10,000,000,000 pairs" in refusal.stderr and "--max-kernel-steps" in refusal.stderr


def test_a_condition_is_run_or_refused_but_never_dropped(verdict, tmp_path):
    assert verdict({"condition": "i < 100 AND name IS NOT NULL"})["planned"]["rows"] == 100
    refusal = validate(tmp_path, {**REFERENCE_SPEC, "condition": "f(i) < 100"}, left=LEFT, right=RIGHT, expect=2)
    assert "cannot run this condition" in refusal.stderr


def test_an_aggregate_takes_one_sample(verdict):
    totals = [{"function": "sum", "column": "i", "as": "total"}]
    found = verdict({"join_type": None, "operation": "aggregate", "strategy": "two_stage_aggregate",
                     "aggregates": totals}, right=None)
    assert (found["status"], found["planned"]["rows"]) == ("passed", len({k for _, k in ROWS}))
    assert found["planned"]["max_partition_rows"] < found["plain"]["max_partition_rows"] / 4


@pytest.mark.parametrize("left", [
    as_csv("I K", ROWS, "\t"),
    "\ufeffPayments\r\n\r\n" + as_csv("k i", [(k, f"{i:,}") for i, k in ROWS], ";").replace(",", "'"),
    gzip.compress("".join(json.dumps({"i": i, "k": k}) + "\n" for i, k in ROWS).encode()),
], ids=["tsv", "spreadsheet", "json-lines"])
def test_any_spelling_of_a_sample_gives_the_same_loads(verdict, left):
    assert verdict(SALT, left)["planned"] == verdict(SALT)["planned"]


def test_a_sample_may_be_a_folder_of_part_files(verdict, tmp_path):
    (tmp_path / "parts").mkdir()
    for number in range(3):
        (tmp_path / "parts" / f"part-{number}.csv").write_text(as_csv("i k", ROWS[number::3]))
    flags = "--left", tmp_path / "parts", "--format", "json"
    assert validate(tmp_path, {**REFERENCE_SPEC, **SALT}, *flags, right=RIGHT).json == verdict(SALT)


def test_untyped_keys_keep_their_zeros_and_null_is_not_the_empty_string(verdict):
    found = verdict({"keys": ["k"]}, 'i,k\n1,7\n2,007\n3,""\n4,\n5,007\n', 'k,name\n007,a\n"",b\n,c\n')
    assert found["plain"]["rows"] == 3 and "taken to be string" in found["assumptions"][0]


@pytest.mark.parametrize("fields, files, flags, cause", [
    ({}, {"left": "i,key\n1,2\n"}, (), 'no column "k"; its columns are i, key'),
    ({}, {"right": "k,name\n1,a\nx,b\n"}, (), 'right: line 3: "x" in column k'),
    (manual("gone"), {}, (), 'no column "gone"'),
    ({}, {}, ("--max-sample-rows", "11999"), "--max-sample-rows"),
    ({}, {}, ("--max-sample-bytes", "100000"), "--max-sample-bytes"),
    (manual(salts=1_000_000), {}, (), "use fewer salts"),
    ({}, {"left": gzip.compress(LEFT.encode())[:-900]}, (), "left: "),
])
def test_bad_input_is_refused_with_its_cause(tmp_path, fields, files, flags, cause):
    files = {"left": LEFT, "right": RIGHT, **files}
    assert cause in validate(tmp_path, {**REFERENCE_SPEC, **fields}, *flags, **files, expect=2).stderr


def test_a_missing_sample_is_bad_usage(tmp_path):
    assert "two samples" in validate(tmp_path, REFERENCE_SPEC, left=LEFT, expect=2).stderr
    assert "--left" in validate(tmp_path, REFERENCE_SPEC, expect=2).stderr


def test_sample_text_cannot_steer_the_terminal(tmp_path):
    spec = {**REFERENCE_SPEC, **manual(), "keys": ["k"]}
    text = validate(tmp_path, spec, left="i,k\n-1,\x1b[2J\u202e\n", right="k,n\n\x1b[2J\u202e,1\n", expect=1).stdout
    assert "Returned 0 times, not 1" in text and "\x1b" not in text and "\u202e" not in text


def test_verdicts_are_stored_by_version_and_rows_are_not(server):
    secret = "s3cret-in-a-row"
    server.post("/v1/hot-keys/t.k", COUNTS)
    server.put("/v1/plans/p", {**REFERENCE_SPEC, "strategy": "salt", "left": {"hot_keys": "t.k", "rows": 12_000}})
    assert server.post("/v1/plans/p/validations", form={"left": LEFT, "right": RIGHT}).json["status"] == "passed"
    server.put("/v1/plans/p", {**REFERENCE_SPEC, **manual()})
    form = {"left": LEFT + "-1,0\n", "right": RIGHT.replace("shop 0", secret)}
    assert secret in server.post("/v1/plans/p/validations", form=form).text
    assert server.post("/v1/plans/p/validations", form=form, format="text").text.startswith("failed: ")

    server.restart()
    stored = server.get("/v1/plans/p/validations").json["validations"]
    assert [(v["plan"]["version"], v["status"]) for v in stored] == [(2, "failed"), (2, "failed"), (1, "passed")]
    assert server.get(server.get("/v1/plans/p/validations", limit=2).json["next"]).json["validations"] == stored[2:]
    assert sum(stored[2]["planned"]["partition_output_rows"]) == 12_000
    assert not any(secret.encode() in path.read_bytes() for path in server.folder.iterdir())
    server.delete("/v1/plans/p")
    server.get("/v1/plans/p/validations", expect=404)
    server.put("/v1/plans/p", REFERENCE_SPEC)
    assert server.get("/v1/plans/p/validations").json["validations"] == []


def test_a_refused_validation_stores_nothing(server):
    server.post("/v1/plans/p/validations", form={"left": LEFT, "right": RIGHT}, expect=404)
    server.put("/v1/plans/p", REFERENCE_SPEC)
    server.post("/v1/plans/p/validations", form={"left": LEFT}, expect=400)
    reply = server.post("/v1/plans/p/validations", form={"left": LEFT, "right": "k,n\nx,1\n"}, expect=422)
    assert reply.detail.startswith("the right sample: line 2")
    assert server.get("/v1/plans/p/validations").json["validations"] == []


@pytest.mark.parametrize("code, function", [("sampler", "def sample(left, right"), ("check", "def check(left, right")])
def test_generated_code_is_python_whatever_the_names(server, tmp_path, code, function):
    spec = {**REFERENCE_SPEC, "keys": [{"name": 'a"""\n`b\\', "type": "string", "null_safe": True}]}
    server.put("/v1/plans/p", spec)
    for text in server.get(f"/v1/plans/p/{code}").text, validate(tmp_path, spec, "--print", code, expect=0).stdout:
        assert function in text
        compile(text, code, "exec")
