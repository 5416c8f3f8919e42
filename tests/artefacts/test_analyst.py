"""The type `analyst`, and its worked example."""

import csv
from unittest.mock import AsyncMock

import pytest

from tests.support.anthropic import runs, stream, uses
from tests.support.confinement import needs_bubblewrap


def test_the_data_alone_can_be_written_and_never_over_other_files(kj, project):
    kj.json("analyst", "example", "--data-only")
    with (project / "churn/data/customers.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert sum((row["retention_calls"] != "0") == (row["churned"] == "1") for row in rows) > 0.9 * len(rows)
    assert kj("analyst", "example").failed_with("churn is not empty")


@pytest.mark.slow
@needs_bubblewrap
def test_the_example_finds_its_leak_unasked_and_its_model_can_be_promoted(kj, kernel, worker, monkeypatch):
    monkeypatch.setattr("kaijutsu.cli.launch.bring_up", AsyncMock())
    label = kj.json("analyst", "example")["context"]
    assert kernel.column("select distinct outcome from kj.asks") == ["succeeded"]
    scores = "select value from kj.metrics where metric = 'valid_auc' and step in (0, 20) order by id"
    baseline, leaky, mended = kernel.column(scores)
    assert baseline + 0.05 < mended < leaky - 0.1

    kinds = {made["path"]: made["kind"] for made in kj.json("artefact", "list", label)}
    assert [kinds[path] for path in ("report.md", "roc.svg", "weights.csv")] == ["report", "chart", "table"]
    kept = kj.json("artefact", "promote", label, "model.json", "--name", "churn")
    assert (kept["kind"], kept["command"], kept["metrics"]["valid_auc"]) == ("model", "python3 train.py", mended)
    assert set(kept["metrics"]) == {"valid_auc", "test_auc", "baseline_test_auc"}
    read = "data/customers.csv data/split.csv src/data.py src/model.py src/scoring.py train.py"
    assert [each["path"] for each in kept["inputs"]] == read.split()


@pytest.mark.slow
@needs_bubblewrap
def test_an_analyst_is_sandboxed_and_its_auditor_cannot_write(kj, worker, fake_backend, project):
    kj.json("context", "create", "main", "--type", "analyst", "--model", "fake/claude-sonnet-5")
    review = stream(uses("delegate", type="auditor", prompt="Look for leakage."))
    fake_backend.will(stream(runs("touch mine")), review, stream(runs("touch theirs")))
    assert kj.turn("go").code == 0
    assert [path.name for path in project.iterdir()] == ["mine"]
    assert any("review an analysis for leakage" in str(request["system"]) for request in fake_backend.requests)


@pytest.mark.slow
def test_no_sandbox_outlasts_a_rebind_and_a_sandbox_that_cannot_work_is_told_of(kj, worker):
    assert not kj.json("context", "create", "free", "--type", "analyst", "--no-sandbox")["sandbox"]
    kj.json("context", "rebind", "free")
    assert not kj.json("context", "info", "free")["sandbox"]
    assert "no command can run" in kj("context", "create", "stuck", "--type", "analyst", "--cwd", "/tmp").err
