"""The page's files. tests/browser/ tests what they do."""
import pytest
from program import ROOT

WEB = ROOT / "api/web"
TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def test_page_and_each_of_its_files_need_no_token(start_server):
    server = start_server(env={"UNSKEW_TOKEN": "a-token-that-the-client-does-not-show"})
    anonymous = {"headers": {"Authorization": None}}
    assert server.get("/", **anonymous).body == (WEB / "index.html").read_bytes()
    files = [path for path in WEB.rglob("*") if path.suffix in TYPES]
    assert files
    for path in files:
        reply = server.get(f"/web/{path.relative_to(WEB)}", **anonymous)
        assert reply.body == path.read_bytes()
        assert reply.headers["Content-Type"].startswith(TYPES[path.suffix])


@pytest.mark.parametrize("name", ["absent.js", "types.d.ts", "..%2F..%2Fstorage%2Fdatabase.sql", "..%2Fweb/main.js"])
def test_nothing_else_is_served(server, name):
    assert "the page has no file" in server.get(f"/web/{name}", expect=404).detail


def test_a_token_is_told_whether_it_may_write(start_server):
    guarded = start_server(env={"UNSKEW_TOKEN": "the-full-token", "UNSKEW_READ_TOKEN": "the-reading-token"})
    assert guarded.get("/v1/access").json == {"may_write": True}
    assert guarded.get("/v1/access", headers={"Authorization": "Bearer the-reading-token"}).json == {"may_write": False}
