"""An upload over TLS, beside a server that only discards the body."""
import http.server
import ssl
import sys
import tempfile
import threading
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

import large_logs  # noqa: E402
from bench_logs import Discard, size_of  # noqa: E402
from harness import heading, row, side_by_side  # noqa: E402
from program import Server  # noqa: E402
from traffic import make_certificate  # noqa: E402

CHACHA_FIRST = ["--tls13-ciphers", "TLS_CHACHA20_POLY1305_SHA256:TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384"]


def start_discarding(cert, key):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(cert, key)
    sink = http.server.HTTPServer(("127.0.0.1", 0), Discard)
    sink.socket = context.wrap_socket(sink.socket, server_side=True)
    threading.Thread(target=sink.serve_forever, daemon=True).start()
    return sink


def main(folder):
    log = large_logs.tasks_log()
    cert, key = make_certificate(folder)
    sink = start_discarding(cert, key)
    curl = ["curl", "-sSf", "--noproxy", "*", "--cacert", cert, "-X", "POST", "-T", log]
    trust = ssl.create_default_context(cafile=cert)
    heading(f"POST /v1/runs over TLS: the {log.name} log, plain, {size_of(log)}")
    with Server(folder, "--tls-cert", cert, "--tls-key", key, checked=False, tls=trust) as server:
        def forget():
            [run] = server.get("/v1/runs").json["runs"]
            server.delete(f"/v1/runs/{run['id']}")

        upload = [*curl, f"{server.url}/v1/runs"]
        times = side_by_side({"stored and answered": upload, "forget": forget,
                              "the same, if the client prefers ChaCha20": [*upload, *CHACHA_FIRST], "again": forget,
                              "discarding": [*curl, f"https://127.0.0.1:{sink.server_port}/discard"]}, rounds=5)
    sink.shutdown()
    row("a server that discards the body", times["discarding"])
    for name in ("stored and answered", "the same, if the client prefers ChaCha20"):
        row(name, times[name], f"{times[name] / times['discarding']:.2f}x that")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
