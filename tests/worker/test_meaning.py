"""Search by meaning, through a real worker and an OpenAI-compatible endpoint."""

import os
import subprocess
import sys

import psutil
import pytest

from kaijutsu.cluster.optional import lack_of_local_embeddings
from kaijutsu.providers.embeddings import DEFAULT_MODEL
from kaijutsu.worker.chores import embedding, word_index
from tests.support.search import FakeEmbeddings, add_pgvector
from tests.support.waiting import eventually
from tests.support.worker import Worker

pytestmark = pytest.mark.slow

REAL_MODEL = os.environ.get("TEST_EMBEDDING_MODEL")
needs_fastembed = pytest.mark.skipif(bool(lack_of_local_embeddings()), reason="fastembed has no wheel here")


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    for chore in (embedding, word_index):
        monkeypatch.setattr(chore, "POLL_SECONDS", 0.05)


@pytest.fixture
def endpoint(kj, kernel, postgres, monkeypatch):
    add_pgvector(postgres, kernel, "extensions")
    monkeypatch.setenv("EMBED_KEY", "sk-embed")
    kernel.create()
    with FakeEmbeddings() as server:
        kj.json("backend", "set", "e", "--kind", "openai", "--base-url", server.url, "--api-key-env", "EMBED_KEY")
        kj.json("index", "use", "e/toy")
        yield server


def settled(kj):
    return kj.json("index", "wait", "--timeout", 60)


def matches(kj, *words):
    return [(hit["snippet"], hit["matched"]) for hit in kj.json("search", *words)]


def test_words_and_meaning_are_fused(kj, kernel, endpoint, worker):
    for content in ("red car", "automobile insurance", "green tea"):
        kernel.say(content)
    assert (settled(kj)["texts_embedded"], endpoint.keys) == (3, {"Bearer sk-embed"})
    assert matches(kj, "automobile") == [("automobile insurance", "both"), ("red car", "meaning")]
    assert matches(kj, "automobile", "--words") == [("automobile insurance", "words")]
    assert matches(kj, "red automobile", "--meaning", "--limit", 1) == [("red car", "meaning")]
    assert matches(kj, "automobile", "--context", kernel.create("other")) == []
    assert kernel.column("select distinct text from kernel.question") == [None]


def test_no_text_is_embedded_twice(kj, kernel, home, endpoint):
    kept, replaced = "car " * 100 + "\n\n", "dog " * 100
    with Worker(home):
        block = kernel.say(kept + replaced)
        eventually(lambda: kernel.rows("select * from kj.workers()"))
        settled(kj)
    kernel.run("delete from kernel.worker")
    kernel.say(kept, kernel.create("other"))
    kernel.run("select kj.edit_block('main', %s, %s)", block, kept + "tea " * 100)
    kernel.fork()
    with Worker(home):
        eventually(lambda: kernel.rows("select * from kj.workers()"))
        assert settled(kj)["texts"] == 2
    assert [text[:3] for text in endpoint.texts] == ["car", "dog", "tea"]
    assert kernel.value("select count(*) from kernel.embedding_1") == 2


def test_a_change_of_model_is_noticed_even_under_the_same_name(kj, kernel, endpoint, worker):
    kernel.say("red car")
    settled(kj)
    for endpoint.seed, endpoint.width in [(1, 256), (1, 300)]:
        kj.json("search", f"noticed at {endpoint.width}")
        assert settled(kj)["dimensions"] == endpoint.width
        assert matches(kj, "automobile") == [("red car", "meaning")]
    assert endpoint.texts.count("red car") == 3

    kj.json("index", "use", "e/another")
    settled(kj)
    kj.json("index", "use", "e/toy")
    assert settled(kj)["texts_embedded"] == 1
    assert endpoint.texts.count("red car") == 4
    assert kernel.value("select count(*) from pg_tables where tablename like 'embedding%'") == 2


@pytest.mark.parametrize(
    "reply, problem",
    [
        ((401, {"error": {"message": "bad key sk-embed"}}), "rejected its key: bad key ***"),
        ((200, {"choices": []}), "did not answer with embeddings"),
        ((200, {"data": [{"embedding": [1.0]}]}), "1 vectors for 2 texts"),
    ],
)
def test_a_failing_endpoint_leaves_words_and_says_why(kj, kernel, endpoint, worker, reply, problem):
    kernel.say("red car")
    settled(kj)
    endpoint.reply = reply
    ran = kj("search", "car")
    assert ran.code == 0 and "red car" in ran.out and problem in ran.err
    assert kj("search", "car", "--meaning").failed_with(problem)
    endpoint.reply = None
    kj.json("index", "use", "e/toy")
    assert matches(kj, "automobile") == [("red car", "meaning")]


def test_a_filter_loses_nothing_to_nearer_texts_outside_it(kj, kernel, endpoint):
    kernel.run("select count(kj.say('main', 'near ' || n)) from generate_series(1, 450) n")
    kernel.set_clock_ahead("1 day")
    kernel.say("far")
    kernel.run("select kj.update_index('1 min'), kj_worker.store_vectors('e/toy', null, '{1,0}', '{}', '{}', '{}')")
    # Enough passages that the filter is not narrow, so the graph is tried first.
    kernel.run(
        """insert into kernel.passage select block_id, body_id, null, created_at, n, 0, author_id, kind, ''
        from kernel.passage, generate_series(10, 26000) n where words @@ 'far'"""
    )
    kernel.run("select kj.embed_query('q')")
    wordings = kernel.value("select kj_worker.embedding_work(1000)")["wordings"]
    vectors = [1.0, 0.0] + [x for w in wordings for x in (1.0, 2.0 if w["text"] == "far" else w["id"] / 1000)]
    sql = "select kj_worker.store_vectors('e/toy', 1, '{1,0}', '{q}', %s, %s::real[])"
    kernel.run(sql, [wording["id"] for wording in wordings], vectors)
    assert kernel.column("select snippet from kj.search('q', 'meaning', since => now() + '1h')") == ["far"]


def test_a_querys_vector_lasts_while_it_is_asked_for(kernel, endpoint):
    sql = "select kj_worker.store_vectors('e/toy', null, '{1,0}', '{q}', '{}', '{1,0}'), kj.embed_query('q')"
    assert [kernel.row(sql)[1] for _ in range(2)] == [False, True]
    for minutes, lasts in [(9, True), (18, True), (30, False)]:
        kernel.set_clock_ahead(f"{minutes} minutes")
        kernel.run("select kj_worker.embedding_work(0)")
        assert kernel.value("select kj.embed_query('q')") == lasts


def test_similar_contexts_need_share_no_word(kj, kernel, endpoint, worker):
    for label, content in {"main": "hound physician", "vet": "dog doctor", "cafe": "green tea"}.items():
        kernel.say(content, label if label == "main" else kernel.create(label))
    settled(kj)
    [like] = eventually(lambda: kj.json("context", "similar", "main"))
    assert (like["context"], like["matched"], like["gist"]) == ("vet", "meaning", "dog doctor")


def test_one_worker_indexes_and_yields_to_turns(kernel):
    kernel.create()
    for pid in (1, 2):
        kernel.run("select kj_worker.heartbeat(gen_random_uuid(), 'here', %s, '15 s', '{}', '{}')", pid)
    duties = "select d.* from generate_series(1, 2) pid, kj_worker.indexing_duty('here', pid) d"
    assert kernel.rows(duties) == [(True, False), (False, False)]
    kernel.calling()
    kernel.run("delete from kernel.worker where pid = 1")
    assert kernel.rows(duties) == [(False, True), (True, True)]


@needs_fastembed
def test_meaning_starts_with_a_persons_first_search_once_there_is_pgvector(kj, kernel, postgres):
    kernel.say("red car", kernel.create())
    ran = kj("search", "car")
    assert "red car" in ran.out and "lacks pgvector" in ran.err and "create extension vector" in ran.err
    add_pgvector(postgres, kernel)
    kj.json("search", "car", "--words")
    assert kj.json("index", "status")["meaning"] == "unused"
    ran = kj("search", "car")
    assert "red car" in ran.out and f"Fetching {DEFAULT_MODEL}" in ran.err and "no worker is running" in ran.err
    kj.json("index", "off")
    assert kj("search", "car").err == ""
    assert kj.json("index", "status")["model"] is None


def test_a_models_search_runs_unasked_and_fetches_nothing(kj, kernel, postgres, worker, tmp_path):
    add_pgvector(postgres, kernel)
    kernel.say("The retry bug was a missing jitter.", kj.json("context", "create", "old")["id"])
    script = tmp_path / "script.toml"
    call = '[[reply]]\ncalls = [{tool = "kj", input = {command = "search retry bug"}}]\n'
    script.write_text(call * 2 + '[[reply]]\ntext = "{{results}}"')
    kj.json("backend", "set", "s", "--kind", "scripted", "--script", script)
    kj.json("context", "create", "main", "--type", "coder", "--model", "s/any")
    ran = kj.turn("Where was it?")
    assert ran.code == 0 and "kj fork old --at" in ran.out and "no embedding model has been chosen" in ran.out
    assert "tool_" not in ran.out, "it found its own last search"
    assert kj.json("index", "status")["model"] is None


def test_a_worker_does_not_import_a_local_model():
    check = "import sys, kaijutsu.worker.loop; sys.exit(bool({'fastembed', 'onnxruntime'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@needs_fastembed
def test_only_a_model_that_can_embed_is_taken(kj, kernel, postgres, worker, tmp_path):
    kernel.create()
    assert kj("index", "use", "fake/model").failed_with("cannot embed")
    assert kj("index", "use", "--local", "../x y").failed_with("does not name a local model")
    add_pgvector(postgres, kernel)
    kj.json("index", "use", "--local", tmp_path)
    assert kj("index", "wait").failed_with("has no onnx/model.onnx")


@pytest.mark.skipif(not REAL_MODEL, reason="it fetches a model: see `make embedding-check`")
def test_a_real_model_finds_a_passage_that_shares_no_word_with_the_query(kj, kernel, postgres, worker):
    add_pgvector(postgres, kernel)
    answers = {
        "why does login take so long": "Authentication is slow because every password check hits a cold database.",
        "how to bake bread": "Knead the dough, let it rise overnight, then put the loaf in a hot oven.",
        "ran out of storage": "The disk filled up with old log files, so writes began to fail.",
    }
    filler = "The violin section rehearsed the second movement twice. " * 10 + "\n\n"
    for number, answer in enumerate(answers.values()):
        kernel.say(filler + answer, kernel.create(f"c{number}"))
    kj.json("index", "use", "--local", REAL_MODEL)
    kj.json("index", "wait", "--timeout", 600)
    for query, answer in answers.items():
        assert matches(kj, query, "--words") == []
        assert matches(kj, query)[0] == ("…" + answer, "meaning")

    def models():
        children = psutil.Process().children()
        return [
            p for p in psutil.process_iter(["cmdline"]) if p in children and REAL_MODEL in (p.info["cmdline"] or [])
        ]

    assert "onnxruntime" not in sys.modules
    [model] = models()
    assert model.nice() > psutil.Process().nice()
    kj.json("index", "off")
    eventually(lambda: not models())
