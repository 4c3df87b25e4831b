"""The package and a fresh clone, each installed outside the checkout, do the main job and serve the page."""
import re
import shutil
import signal
import subprocess
import zipfile

import program
import pytest
from program import ROOT, Server, unskew
from traffic import EXAMPLE


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def assert_works(prefix, folder, monkeypatch):
    monkeypatch.setattr(program, "UNSKEW", str(prefix / "bin" / "unskew"))
    monkeypatch.chdir(folder)
    assert list(prefix.glob("share/man/man1/unskew.1*"))
    findings = unskew("analyze", EXAMPLE, "--format", "json").json["findings"]
    assert findings[0]["keys"] == ["merchant_id"]
    with Server(folder / "service") as server:
        assert server.post("/v1/runs", EXAMPLE).json["findings"] == findings
        assets = re.findall(r'(?:src|href)="/?([\w/.-]+\.(?:js|css))"', server.get("/").text)
        assert assets and all(server.get(f"/{asset}").body for asset in assets)


def test_package(tmp_path, monkeypatch):
    version = unskew("--version").stdout.split()[1]
    [package] = (ROOT / program.UNSKEW).parent.glob(f"unskew_{version}_*.deb")
    assert all(name in run("dpkg-deb", "--field", package, "Depends") for name in ("libmicrohttpd", "libcurl4"))
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert (tmp_path / "root/lib/systemd/system/unskew.service").exists()
    assert (tmp_path / "root/etc/default/unskew").stat().st_mode & 0o077 == 0
    for line in "3.5", "4.1":
        with zipfile.ZipFile(tmp_path / f"root/usr/share/unskew/unskew-spark-{line}.jar") as jar:
            assert "unskew/Extension.class" in jar.namelist()
    assert_works(tmp_path / "root/usr", tmp_path, monkeypatch)


@pytest.fixture
def clone(tmp_path, monkeypatch):
    for inherited in ("MAKEFLAGS", "MAKELEVEL", "BUILD"):
        monkeypatch.delenv(inherited, raising=False)
    run("git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), tmp_path / "clone")
    return tmp_path / "clone"


def test_clone(clone, tmp_path, monkeypatch):
    environment = program.environment({"UNSKEW_LISTEN": "127.0.0.1:0"})
    with subprocess.Popen(["make", "run"], cwd=clone, env=environment, stdout=subprocess.PIPE, text=True) as make:
        try:
            printed = ""
            while "is serving at" not in printed and (line := make.stdout.readline()):
                printed += line
            assert "merchant_id" in printed
            url = re.search(r"http://127.0.0.1:\d+", printed)[0]
            assert "example" in run("curl", "-fsS", "--noproxy", "*", f"{url}/v1/jobs")
        finally:
            make.send_signal(signal.SIGTERM)
            make.communicate()
    assert '"stopped"' in (clone / "build" / "unskew.log").read_text()

    run("make", "install", "PREFIX=/opt/unskew", f"DESTDIR={tmp_path / 'staged here'}", cwd=clone)
    shutil.rmtree(clone)
    assert_works(tmp_path / "staged here/opt/unskew", tmp_path, monkeypatch)
