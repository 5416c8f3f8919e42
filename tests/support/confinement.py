import os
import shutil

import pytest

needs_bubblewrap = pytest.mark.skipif(not shutil.which("bwrap") and not os.environ.get("CI"), reason="needs bubblewrap")


def break_bubblewrap(monkeypatch, folder):
    """For this process only."""
    (folder / "bwrap").write_text("#!/bin/sh\necho no namespaces >&2; exit 1")
    (folder / "bwrap").chmod(0o755)
    monkeypatch.setattr("kaijutsu.host.environment.SYSTEM_PATH", [str(folder)])
