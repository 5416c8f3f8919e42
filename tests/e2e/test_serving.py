"""The API under the supervisor, over TLS, with `kj run` at a terminal that has only its address and a token."""

import shutil
import ssl
import subprocess

import httpx2
import pexpect
import psutil
import pytest

from tests.support.anthropic import runs, says, stream


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
@pytest.mark.slow
def test_a_remote_terminal_answers_an_ask_across_a_crash_of_the_api(installed, kernel, anthropic, project, monkeypatch):
    cert, key = project / "cert.pem", project / "key.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -days 1"
    subprocess.run([*make.split(), "-addext", "subjectAltName=DNS:localhost", "-out", cert, "-keyout", key], check=True)
    monkeypatch.setenv("KJ_DATABASE_URL", kernel.url)
    up = installed.json("up", "--detach", "--port=0", "--name=localhost", "--tls-cert=cert.pem", "--tls-key=key.pem")
    supervisor = psutil.Process(up["supervisor_pid"])

    def servers():
        return [child for child in supervisor.children() if "kaijutsu_api" in child.cmdline()]

    assert up["api_url"].startswith("https://localhost:") and not servers()
    with httpx2.Client(verify=ssl.create_default_context(cafile=cert), trust_env=False, timeout=60) as browser:
        assert "Secure" in browser.get(up["login_url"]).headers["set-cookie"]
        assert browser.get(f"{up['api_url']}/v1/me").json()["name"] == "hajime"

    kernel.run("select kj.set_backend('fake', 'anthropic', %s)", anthropic.url)
    anthropic.will(stream(says("Asking."), runs("echo ran >> log")), stream(says("All done.")))
    remote = {"KJ_URL": up["api_url"], "KJ_TOKEN": kernel.value("select token from kj.add_key('hajime')")}
    assert installed("ps", env=remote).failed_with("SSL_CERT_FILE")
    environment = installed.environment(**remote, SSL_CERT_FILE=str(cert), KJ_DATABASE_URL="postgresql:///?host=/none")
    with pexpect.spawn(
        str(installed.program),
        ["run", "--no-sandbox", "--model=fake/m", "go"],
        cwd=project,
        env=environment,
        encoding="utf-8",
    ) as screen:
        screen.expect(r"Run it\?", timeout=120)
        assert kernel.column("select seat from kj.roster") == ["run"]
        [server] = servers()
        server.kill()
        screen.sendline("y")
        screen.expect("All done.", timeout=120)
        screen.expect(pexpect.EOF)
    assert screen.exitstatus == 0 and (project / "log").read_text() == "ran\n"
