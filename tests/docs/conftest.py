import os
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.support.command import KJ


@pytest.fixture
def environ():
    """A newcomer's, with nothing of the developer's but PATH and the Postgres that is already fetched."""
    home = Path(tempfile.mkdtemp(prefix="kj-test-"))
    (home / ".gitconfig").write_text("[user]\nname = reader\nemail = reader@example.com\n")
    path = f"{KJ.parent}{os.pathsep}{os.environ['PATH']}"
    cache = os.environ["XDG_CACHE_HOME"]
    yield {"HOME": str(home), "PATH": path, "LANG": "C.UTF-8", "SHELL": "/bin/bash", "XDG_CACHE_HOME": cache}
    shutil.rmtree(home)
