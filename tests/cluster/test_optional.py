"""What an install leaves out where it has no wheel is offered when it is needed."""

import asyncio
import shlex
import subprocess
import sys

import pytest

from kaijutsu.cluster import optional
from kaijutsu.providers.embeddings import LocalModel
from kaijutsu.types.errors import KjError
from kaijutsu.types.nodes import NodeSettings
from kaijutsu_audio.clock import KernelClock
from kaijutsu_audio.rack import Rack

ADDS_MIDI = f"`{shlex.quote(sys.executable)} -m pip install 'python-rtmidi>=1.5,<2'`"


@pytest.fixture(autouse=True)
def left_out(monkeypatch):
    for module in ("rtmidi", "fastembed"):
        monkeypatch.setitem(sys.modules, module, None)


def test_a_node_and_a_worker_load_without_them():
    code = "import sys; sys.modules.update(rtmidi=None, fastembed=None); import kaijutsu_audio.node"
    subprocess.run([sys.executable, "-c", code + ", kaijutsu.worker.chores.embedding"], check=True)


@pytest.mark.parametrize(("midi", "warnings"), [(None, 1), ("none", 0)])
def test_a_node_that_names_no_midi_starts_and_says_how_to_add_it(midi, warnings):
    rack = Rack(NodeSettings("desk", "none", "none", midi), KernelClock(), None)
    rack.close()
    assert [ADDS_MIDI in warning for warning in rack.warnings] == [True] * warnings


@pytest.mark.parametrize("flags", [{"midi": "jack", "output": "none"}, {"output": "minilogue"}])
def test_a_node_that_needs_midi_is_refused_with_the_command_that_adds_it(flags):
    with pytest.raises(KjError) as refused:
        Rack(NodeSettings("desk", device="none", **flags), KernelClock(), None)
    assert ADDS_MIDI in refused.value.hint


def test_a_local_embedding_model_is_refused_with_the_ways_out():
    with pytest.raises(KjError, match="needs fastembed") as refused:
        asyncio.run(LocalModel().embed("any/model", ["text"]))
    assert "kj index use BACKEND/MODEL" in refused.value.hint and "pip install 'fastembed" in refused.value.hint


def test_an_environment_with_no_pip_is_offered_uv(monkeypatch):
    monkeypatch.setitem(sys.modules, "pip", None)
    assert f"`uv pip install --python {shlex.quote(sys.executable)} 'python-rtmidi" in optional.lack_of_midi().hint
