import json

from kaijutsu.cluster import logs


def findings(kj):
    ran = kj("doctor", "--json")
    found = json.loads(ran.out)
    assert all(finding["cure"] for finding in found if finding["state"] != "ok")
    assert ran.code == any(finding["state"] == "failed" for finding in found)
    return found


def failed(kj):
    return {finding["check"]: finding["cure"] for finding in findings(kj) if finding["state"] == "failed"}


def test_a_sound_kernel_passes_every_check(kj, worker):
    checks = {finding["check"] for finding in findings(kj)}
    assert checks >= {"database", "schema", "workers", "backends", "sandbox", "audio", "rc"}
    assert failed(kj) == {}
    assert "fsync is off" in kj("doctor").out


def test_a_machine_with_no_ripgrep_is_warned(kj, tmp_path, monkeypatch):
    monkeypatch.setattr("kaijutsu.host.ripgrep_program._ON_PATH", None)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    assert [finding["state"] for finding in findings(kj) if finding["check"] == "ripgrep"] == ["warning"]


def test_every_fault_is_named_at_once_with_its_cure(kj, kernel, home):
    kernel.run("select kj.set_backend('far', 'anthropic', api_key_file => '/nowhere/key')")
    (home.rc / "coder/create/S10-stance.md").write_bytes(b"\xff\x80")
    home.policy.write_text("[")
    home.policy.with_name("mcp.json").write_text("{")
    cures = failed(kj)
    assert cures.keys() == {"workers", "backends", "rc", "policy", "config"}
    assert "kj up" in cures["workers"] and "kj rc reseed coder/create/S10-stance.md" in cures["rc"]


def test_an_old_schema_or_no_database_does_not_hide_the_rest(kj, kernel, home, monkeypatch):
    home.policy.write_text("[")
    kernel.run("update kernel.release set digest = 'earlier'")
    assert "kj db migrate" in failed(kj)["schema"]
    monkeypatch.delenv("KJ_DATABASE_URL")
    assert failed(kj).keys() == {"database", "policy"}


def test_a_long_log_is_moved_aside_under_those_who_append_to_it(home, monkeypatch):
    monkeypatch.setattr(logs, "LARGEST", 5)
    home.create()
    with home.kernel_log.open("ab", buffering=0) as log:
        log.write(b"earlier")
        logs.rotate(home)
        log.write(b"later")
        logs.rotate(home)
    assert [path.read_text() for path in sorted(home.kernel_log.parent.iterdir())] == ["later", "earlier"]


def test_a_script_that_has_gone_is_not_called_ill_written(kj, kernel, project):
    kernel.run("select kj.set_backend('gone', 'scripted', script => %s)", str(project / "gone.toml"))
    assert "path and permissions" in failed(kj)["backends"]
