import shutil
from pathlib import Path

import pytest

from kaijutsu.kernel.release import SHIPPED
from tests.support.pages import examples
from tests.support.reader import Reader


def apply(diff, checkout):
    path, old, new = (line[1:] for line in diff.splitlines())
    file = checkout / path.removeprefix("-- ")
    assert file.read_text().count(old) == 1
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.slow
def test_the_recipes_for_contributors_work_as_written(kernel, environ):
    checkout = Path(environ["HOME"], "kaijutsu")
    for folder in ("kaijutsu", "db", "rc"):
        shutil.copytree(SHIPPED / folder, checkout / folder, symlinks=True)

    with Reader(checkout, environ | {"PYTHONPATH": str(checkout), "KJ_DATABASE_URL": kernel.url}) as reader:
        try:
            for example in examples("CONTRIBUTING.md"):
                if example.path:
                    reader.save(example)
                elif example.language == "diff":
                    apply(example.text, checkout)
                else:
                    assert example.language == "sh"
                    reader.run(example)
        finally:
            reader.type("kj down")
    assert kernel.value("select kj.count_words('match')") > 7
    logs = Path(environ["HOME"], "kj-trial").rglob("*.log")
    assert any("census: " in log.read_text() for log in logs)
