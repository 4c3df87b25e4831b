"""Who may reach the service, and what they may do."""
import re
import ssl

import contract
import pytest
from program import unskew
from traffic import EXAMPLE, begin_upload, fill, stored_runs, make_certificate

TOKENS = {"UNSKEW_TOKEN": "the-full-token", "UNSKEW_READ_TOKEN": "the-reading-token"}


def every_route():
    return [(method, re.sub(r"\{\w+\}", "x", template)) for method, template in contract.operations()]


def holds_data(path):
    return path.startswith(("/v1/", "/metrics"))


def bearer(token):
    return {"Authorization": token and f"Bearer {token}"}


@pytest.mark.parametrize("token", [None, "the-full-toke", "the-full-token2", "THE-FULL-TOKEN"])
def test_no_route_with_data_answers_without_the_token(start_server, token):
    server = start_server(env=TOKENS)
    for method, path in every_route():
        reply = server.request(method, path, headers=bearer(token), expect="any")
        assert (reply.status == 401) == holds_data(path), (method, path)
        if holds_data(path):
            assert reply.headers["WWW-Authenticate"].startswith("Bearer")


def test_read_only_token_reads_every_route_and_changes_nothing(start_server):
    server = start_server(env=TOKENS)
    run_id = fill(server)
    reader = bearer("the-reading-token")
    for method, path in every_route():
        status = server.request(method, path, headers=reader, expect="any").status
        assert status != 401 and (status == 403) == (method != "GET"), (method, path)
    server.delete(f"/v1/runs/{run_id}", headers=reader, expect=403)
    assert server.get("/v1/plans/payments/salts", headers=reader).json["version"] == 1
    assert len(stored_runs(server)) == 1


def test_token_from_a_file_may_end_in_a_newline(start_server):
    server = start_server(env={"UNSKEW_TOKEN": "secret\n"})
    server.get("/v1/runs", headers={"Authorization": "bearer secret"})


@pytest.mark.parametrize("address", ["0.0.0.0:0", ":0", "[::]:0"])
@pytest.mark.parametrize("env", [{}, {"UNSKEW_TOKEN": " "}])
def test_only_loopback_is_served_without_a_token(tmp_path, address, env):
    assert "UNSKEW_TOKEN" in unskew("serve", "--listen", address, env=env, cwd=tmp_path, expect=2).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("env", [{"UNSKEW_READ_TOKEN": "a"}, {"UNSKEW_READ_TOKEN": "a", "UNSKEW_TOKEN": "a"}])
def test_read_only_token_that_would_protect_nothing_is_refused(tmp_path, env):
    outcome = unskew("serve", "--listen", "127.0.0.1:0", env=env, cwd=tmp_path, expect=2)
    assert "different UNSKEW_TOKEN" in outcome.stderr


def test_other_sites_are_refused_when_there_is_no_token(server):
    foreign = [{"Origin": "http://example.com"}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"},
               {"Host": "example.com"}, {"Host": "127.0.0.1.example.com"}, {"Host": "localhost.example.com:80"},
               {"Host": "example.com", "Origin": "http://example.com"}]
    for headers in foreign:
        server.get("/v1/runs", headers=headers, expect=403)
        server.post("/v1/runs", EXAMPLE, headers=headers, expect=403)
    assert stored_runs(server) == []
    for host in (f"127.0.0.1:{server.port}", "LocalHost:9000", "[::1]:8080"):
        server.get("/v1/runs", headers={"Host": host, "Origin": f"http://{host}"})


def test_any_name_will_do_with_a_token(start_server):
    start_server(env=TOKENS).get("/v1/runs", headers={"Host": "unskew.example.com"})


def test_replies_forbid_inline_script_and_framing(server):
    for reply in (server.get("/"), server.get("/nothing", expect=404)):
        policy = reply.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        assert reply.headers["X-Content-Type-Options"] == "nosniff"


@pytest.fixture
def certificate(tmp_path):
    return make_certificate(tmp_path)


def test_tls(start_server, certificate):
    cert, key = certificate
    server = start_server("--tls-cert", cert, "--tls-key", key, tls=ssl.create_default_context(cafile=cert))
    assert server.url.startswith("https://")
    server.post("/v1/runs", EXAMPLE, expect=201)
    refused = begin_upload(server, b"x", path="/v1/runs?nonsense=1")
    assert server.read_reply(refused, "POST", "/v1/runs").status == 400


@pytest.mark.parametrize("offered, chosen", [
    ("ECDHE+CHACHA20:ECDHE+AESGCM", "AES128-GCM"), ("ECDHE+CHACHA20", "CHACHA20")])
def test_tls_takes_the_fastest_cipher_on_offer(start_server, certificate, offered, chosen):
    cert, key = certificate
    context = ssl.create_default_context(cafile=cert)
    context.maximum_version = ssl.TLSVersion.TLSv1_2  # Python sets no other version's ciphers
    context.set_ciphers(offered)
    connection = start_server("--tls-cert", cert, "--tls-key", key, tls=context).connect()
    connection.connect()
    assert chosen in connection.sock.cipher()[0]
    connection.close()


def test_tls_that_cannot_work_stops_the_start(tmp_path, certificate):
    cert, _ = certificate
    for flags, complaint in [(["--tls-cert", cert], "both"), (["--tls-cert", cert, "--tls-key", cert], "PEM"),
                             (["--tls-cert", cert, "--tls-key", "absent.pem"], "absent.pem")]:
        assert complaint in unskew("serve", "--listen", "127.0.0.1:0", *flags, cwd=tmp_path, expect=2).stderr
