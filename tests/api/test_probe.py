"""The probes of the lab's findings. tests/spark runs them."""
import ast
import re

import pytest
from program import FIXTURES
from reruns import lab_path


def first_finding(server, case):
    return server.post("/v1/runs", lab_path(case)).json["findings"][0]


def constants(source):
    return {node.targets[0].id: ast.literal_eval(node.value) for node in ast.parse(source).body
            if isinstance(node, ast.Assign)}


def test_a_joins_probe_posts_both_sides_to_the_findings_tables(start_server):
    server = start_server(env={"UNSKEW_TOKEN": "a-token-that-no-code-may-hold"})
    finding = first_finding(server, "join_aqe_off")
    path = f"/v1/findings/{finding['id']}/probe"
    source, sql = server.get(path).text, server.get(path, lang="sql").text
    defined = constants(source)
    assert defined["PROBE_URL"] == server.url and "def probe(left, right" in source
    assert {side: counted["table"] for side, counted in defined["PROBE_SIDES"].items()} == finding["hot_key_tables"]
    assert [name for name, _ in defined["PROBE_SIDES"]["left"]["keys"]] == ["merchant_id"]
    assert all(f"{server.url}/v1/hot-keys/{table}" in sql for table in finding["hot_key_tables"].values())
    assert server.token not in source + sql


def test_a_windows_probe_has_one_side(server):
    finding = first_finding(server, "window")
    assert list(constants(server.get(f"/v1/findings/{finding['id']}/probe").text)["PROBE_SIDES"]) == ["left"]


def test_a_finding_without_keys_has_no_probe(server):
    finding = first_finding(server, "input_unsplittable")
    assert "nothing to count" in server.get(f"/v1/findings/{finding['id']}/probe", expect=422).detail
    server.get("/v1/findings/0123456789abcdef/probe", expect=404)


def probes_of(server, case, words):
    findings = server.post("/v1/runs", FIXTURES / "cases" / "queries" / f"{case}.zstd").json["findings"]
    finding = next(finding for finding in findings if words in finding["title"])
    path = f"/v1/findings/{finding['id']}/probe"
    return finding["id"], constants(server.get(path).text)["PROBE_SIDES"], server.get(path, lang="sql").text


def counted(sql):
    """What each side's aggregate selects, and from where."""
    return re.findall(r"SELECT (.*) AS key_1, count\(\*\) AS n\s+FROM (.*)", sql)


def test_a_sql_probe_selects_only_what_its_table_has(server):
    finding, sides, sql = probes_of(server, "dbt_project", "coalesce(utm_id, ?)")
    assert counted(sql) == [("CAST(`campaign_id` AS int)", f"`unskew_left_{finding}`"),
                            ("CAST(`id` AS int)", "`raw`.`campaigns`")]
    assert (sides["right"]["keys"], sides["right"]["made"]) == ([("id", "int")], [("column", "campaign_id", "id")])


def test_an_expression_is_counted_over_a_whole_table_but_a_filter_is_not_guessed(server):
    finding, _, sql = probes_of(server, "dbt_project", "lower(trim(email))")
    assert counted(sql)[0][1] == f"`unskew_left_{finding}`" and "some rows of raw.orders" in sql
    assert counted(sql)[1] == ("CAST(lower(trim(email)) AS string)", "`raw`.`customers`")


def test_the_probe_of_a_write_after_joins_counts_none_of_their_tables(server):
    finding, sides, sql = probes_of(server, "clicks", "write of out_clicks")
    assert [source for _, source in counted(sql)] == [f"`unskew_left_{finding}`"]
    assert "customers" not in sql + str(sides)


@pytest.mark.parametrize("names, struct, types", [
    (["a", "b:c,d", "e"], "struct<a:struct<x:int,e:int>,b:c,d:decimal(9,2),e:map<int,int>>",
     ["struct<x:int,e:int>", "decimal(9,2)", "map<int,int>"]),
    (["a", "unskew_key_1"], "struct<a:int,unskew_key_1:int>", ["int"]),
    (["a", "b"], "struct<a:int>", None),
])
def test_columns_are_read_as_sql_tells_them(server, names, struct, types):
    counts = {"keys": [{"name": "a", "type": "int"}], "columns": {"names": names, "struct": struct}, "head": []}
    reply = server.post("/v1/hot-keys/t", counts, expect=201 if types else 422).json
    assert not types or reply["columns"] == [{"name": name, "type": type_} for name, type_ in zip(names, types)]
