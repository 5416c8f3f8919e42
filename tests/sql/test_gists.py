from tests.support.kernel import refused

TALKS = {
    "retries": (
        "Hello. The uploader retries forever when the bucket returns 503. Can you look?",
        "Sure. The uploader has no backoff, so retries pile up. I added backoff with jitter.\n```\nzzz zzz zzz\n```",
    ),
    "storms": ("Our webhook retries cause storms.", "Add backoff and jitter to the webhook retries."),
    "bread": ("How long should sourdough proof?", "Let the sourdough proof overnight in the fridge."),
    "日本語": (
        "こんにちは。データベースの接続がタイムアウトします。",
        "接続プールが小さいので、データベースを待っています。",
    ),
}


def gist(kernel, context):
    kernel.run("select kj.update_index('1 min')")
    return kernel.row("select gist, keywords from kj.context(%s)", context)


def talk(kernel):
    for label, (prompt, reply) in TALKS.items():
        kernel.play(prompt, reply, kernel.create(label))


def test_a_gist_is_a_telling_sentence_with_keywords(kernel):
    talk(kernel)
    assert gist(kernel, "retries").gist == "The uploader retries forever when the bucket returns 503."
    assert set(gist(kernel, "retries").keywords[:3]) == {"uploader", "retries", "backoff"}
    assert gist(kernel, "日本語").gist == "データベースの接続がタイムアウトします。"
    assert set(gist(kernel, "日本語").keywords[:2]) == {"データベース", "接続"}
    assert gist(kernel, kernel.create("empty")) == (None, [])


def test_a_fork_is_about_what_it_inherits_until_something_is_said_in_it(kernel):
    talk(kernel)
    assert gist(kernel, kernel.fork("child", "bread")) == gist(kernel, "bread")
    kernel.say("Now tune the violin.", "child")
    assert gist(kernel, "child").gist == "Now tune the violin."


def test_a_gist_is_renewed_only_when_its_content_changes(kernel):
    block = kernel.say("The password is swordfish.", kernel.create())
    assert "swordfish" in gist(kernel, "main").keywords
    written = kernel.value("select xmin::text from kernel.gist")
    kernel.run("select kj.rename_context('main', 'renamed'), kj.exclude_block('renamed', %s)", block)
    gist(kernel, "renamed")
    assert kernel.value("select xmin::text from kernel.gist") == written
    kernel.run("select kj.edit_block('renamed', %s, 'The password is gone.')", block)
    kernel.run("select kj.update_index(with_gists => false)")
    assert kernel.value("select gist from kj.context('renamed')") is None
    assert gist(kernel, "renamed").gist == "The password is gone."


def test_without_vectors_contexts_are_compared_by_keywords(kernel):
    talk(kernel)
    with refused("KJF08"):
        kernel.run("select kj.similar_contexts('retries')")
    kernel.run("select kj.update_index('1 min')")
    assert kernel.rows("select context, matched from kj.similar_contexts('retries')") == [("storms", "words")]


def test_a_silent_fork_takes_the_gist_that_is_already_worked_out(kernel):
    kernel.say("The retry loop doubles its delay.", kernel.create("source"))
    kernel.run("select kj.update_index()")
    kernel.run("update kernel.gist set sentence = 'as it was worked out'")
    kernel.fork("silent", "source")
    kernel.say("Tempo is a map of beats.", kernel.fork("speaking", "source"))
    kernel.run("select kj.update_index()")
    gists = dict(kernel.rows("select label, sentence from kernel.gist join kernel.context on id = context_id"))
    assert (gists["silent"], gists["speaking"]) == ("as it was worked out", "Tempo is a map of beats.")


def test_a_redacted_secret_leaves_every_copy_of_a_shared_gist(kernel):
    kernel.say("The deploy password is zqxjkvwplugh today.", kernel.create("source"))
    kernel.fork("silent", "source")
    holding = "select count(*) from kernel.gist g where g::text like '%zqxjkvw%'"
    kernel.run("select kj.update_index()")
    assert kernel.value(holding) == 2
    kernel.run("select kj.redact('zqxjkvwplugh', 'it leaked')")
    assert kernel.value(holding) == 0
    kernel.fork("later", "silent")
    kernel.run("select kj.update_index()")
    assert kernel.value(holding) == 0 and "deploy" in kernel.value("select gist from kj.context('later')")
