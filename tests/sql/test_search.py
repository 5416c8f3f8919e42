# ruff: noqa: RUF001
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.kernel import refused, shell_call, text
from tests.support.search import found, snippets

TEXTS = {
    "snake": "Honour retry_after before the next call.",
    "camel": "parseHTTPHeader() drops the last byte on GitHub.",
    "path": "See /srv/app/net/backoff.py:42 and C:\\Users\\aki\\notes.txt",
    "japanese": "昨日、リトライ処理のバグを直しました。東京の猫は再試行しない。",
    "chinese": "我们修复了数据库连接的问题",
    "accents": "Un café à Zürich, ＦＵＬＬ width.",
    "stems": "The workers were running, and then they stopped.",
    "markup": "<widget colour='teal'>x</widget> at https://example.org/a?b=1, v2.10.3",
    "signs": "if (a != b) { to be or not to be }",
}


@pytest.fixture
def main(kernel):
    return kernel.create()


def places(kernel, query, **options):
    return [(hit.context, hit.snippet) for hit in found(kernel, query, **options)]


def test_identifiers_paths_and_japanese_are_found(kernel, main):
    names = {kernel.say(content): name for name, content in TEXTS.items()}
    wanted = {
        "snake": ["retry_after", "retryAfter", "Retry-After"],
        "camel": ["parseHTTPHeader", "parse_http_header", "http header", "github", "GitHub's"],
        "path": ["net/backoff.py", "backoff.py:42", "backoff", "aki\\notes.txt"],
        "japanese": ["リトライ", "ﾘﾄﾗｲ", "バグ", "猫", "再試行", "東京", "リトライのバグはどこで直した？", "しました"],
        "chinese": ["数据库", "连接问题"],
        "accents": ["cafe", "ZÜRICH", "full"],
        "stems": ["worker stop"],
        "markup": ["widget", "teal", "example.org", "v2.10.3"],
        "signs": ["!=", "to be or not to be"],
        None: ["京東", "トライリ", "after_retry", "zebra"],
    }
    for name, queries in wanted.items():
        for query in queries:
            assert [names[hit.block_id] for hit in found(kernel, query)] == [name] * bool(name), query


def test_rare_words_and_phrases_rank_first(kernel, main):
    kernel.run("select count(kj.say('main', 'work on the bug, part ' || n)) from generate_series(1, 600) n")
    for content in ("The retry bug is a missing jitter.", "A bug, then a retry of the work.", "We retry it."):
        kernel.say(content)
    assert snippets(kernel, "retry bug")[:2] == [
        "The retry bug is a missing jitter.",
        "A bug, then a retry of the work.",
    ]
    assert all("retry" in snippet for snippet in snippets(kernel, "Where did we work out the retry bug?")[:3])
    assert snippets(kernel, "bug", max_hits=200)[0] and len(snippets(kernel, "bug", max_hits=200)) == 200


def test_quotes_and_operators_are_only_words(kernel, main):
    kernel.say("cats and dogs")
    for query in ('"dogs cats"', "cats -dogs", "!cats", "cats & | (", "cats NOT dogs", "cats:* <-> '", "'; cats --\\"):
        assert snippets(kernel, query) == ["cats and dogs"], query

    @settings(max_examples=60)
    @given(
        st.text(
            st.sampled_from("ab_Z9 '\"\\()[]*+?.^$|&!:<->{}%猫のカé́\u200b😀\n") | st.characters(codec="utf-8"),
            min_size=1,
        )
    )
    def anything_finds_itself(content):
        content = content.replace("\0", "") + "'"
        block = kernel.say(content)
        assert found(kernel, content, mode="exact")[0].block_id == block
        assert block in [hit.block_id for hit in found(kernel, content, max_hits=200)]

    anything_finds_itself()


def test_exact_and_regex_see_whole_texts_newest_first(kernel, main):
    kernel.say("first a.c Timeout\nsecond line")
    kernel.say("word " * 2000 + "abc timeouts" + " word" * 2000)
    assert snippets(kernel, "a.c", mode="exact") == ["first a.c Timeout second line"]
    assert [hit.highlights for hit in found(kernel, "a.c", mode="regex")] == [["abc"], ["a.c"]]
    assert len(found(kernel, "word " * 300, mode="exact")) == 1
    for pattern, count in {r"(?i)\btimeout\b": 1, "(?i)timeout": 2, "^second": 1, "Timeout.second": 0, "x*": 2}.items():
        assert len(found(kernel, pattern, mode="regex")) == count, pattern


def test_a_snippet_shows_the_match_deep_in_a_long_block(kernel, main):
    kernel.say("前置きの文です。" * 3000 + "Then the heron was retrying. " + "Filler goes on. " * 100)
    [hit] = found(kernel, "heron retry")
    assert "the heron was retrying" in hit.snippet and len(hit.snippet) < 245
    assert hit.highlights == ["heron", "retrying"]
    pieces = kernel.column("select kernel.passage_text(body_id, start, length) from kernel.passage order by start")
    assert "".join(pieces) == kernel.contents()[0]


def test_a_shared_block_appears_once_and_superseded_text_not_at_all(kernel, main):
    block = kernel.say("heron one")
    first = kernel.version()
    kernel.fork("a")
    kernel.fork("b", include=[str(block)])
    assert places(kernel, "heron") == [("main", "heron one")]
    assert places(kernel, "heron", context="b") == [("b", "heron one")]

    kernel.run("select kj.edit_block('main', %s, 'heron two')", block)
    assert kernel.column("select context from kj.search('one', context => 'main')") == []
    assert len(found(kernel, "heron")) == 1
    assert places(kernel, "two") == [("main", "heron two")]
    assert [context for context, _ in places(kernel, "one")] in (["a"], ["b"])
    for fork in "ab":
        kernel.run("select kj.edit_block(%s, %s, 'egret')", fork, block)
    assert kernel.rows("select * from kj.search('one', 'exact')") == []
    assert places(kernel, "one") == []
    assert kernel.value("select count(*) from kernel.passage where words @@ 'one'") == 0

    kernel.fork("past", "a", at_version=first)
    assert places(kernel, "one") == [("past", "heron one")]


@pytest.mark.parametrize("seed", range(3))
def test_search_agrees_with_what_each_context_reads(kernel, main, seed):
    dice, contexts = random.Random(seed), ["main"]
    kernel.say("mark w0")
    for step in range(1, 60):
        context, action = dice.choice(contexts), dice.random()
        blocks = [block.id for block in kernel.blocks(context)]
        if action < 0.15 or not blocks:
            kernel.say(f"mark w{step}", context)
        elif action < 0.7:
            kernel.run("select kj.edit_block(%s, %s, %s)", context, dice.choice(blocks), f"mark w{step}")
        elif action < 0.75:
            contexts.append(kernel.fork(f"c{step}", context, include=[str(dice.choice(blocks))]))
        else:
            contexts.append(kernel.fork(f"c{step}", context, at_version=dice.randint(1, kernel.version(context))))
        if dice.random() < 0.5:
            kernel.run("select kj.update_index(with_gists => false)")
    read = {context: set(kernel.contents(context)) for context in contexts}
    for context, contents in read.items():
        assert set(snippets(kernel, "mark", context=context, max_hits=100)) == contents
    indexed = kernel.column("select kernel.passage_text(body_id, start, length) from kernel.passage")
    assert sorted(indexed) == sorted(set().union(*read.values()))
    for content in indexed:
        [hit] = found(kernel, content.split()[1])
        assert content in read[hit.context] and content in kernel.contents(hit.context, hit.version)


def test_filters_narrow_a_search_and_archived_contexts_are_in_it(kernel, main):
    kernel.say("heron shared")
    kernel.fork("child")
    kernel.create("other")
    kernel.play("heron asked", "heron answered", "child")
    kernel.set_clock_ahead("10 days")
    kernel.say("heron elsewhere", "other")
    kernel.run("select kj.add_task('main', 'heron task'), kj.archive_context('other')")
    soon = kernel.value("select now() + interval '5 days'")
    for mode in ("fused", "exact"):

        def words(mode=mode, **filters):
            return {snippet.split()[1] for snippet in snippets(kernel, "heron", mode=mode, **filters)}

        assert words() == {"shared", "asked", "answered", "elsewhere", "task"}
        assert words(context="child") == words(until=soon) == {"shared", "asked", "answered"}
        assert words(subtree="main") == {"shared", "asked", "answered", "task"}
        assert words(author="hajime", subtree="child") == {"shared", "asked"}
        assert words(kinds=["task"]) == {"task"}
        assert words(since=soon, kinds=["text"]) == {"elsewhere"}
    assert [hit.archived for hit in found(kernel, "elsewhere")] == [True]


def test_a_long_list_of_blocks_sifts_as_a_short_one_does(kernel, main):
    blocks = [kernel.say(f"heron {number}") for number in range(5)]
    kernel.run("select kj.update_index()")
    sql = "select block_id from kernel.sifted(%s::bigint[], '{text}', null, null, null) order by 1"
    for others in ([], list(range(10_000, 14_000))):
        assert kernel.column(sql, [*blocks[1::2], *others]) == blocks[1::2]


def test_a_confined_search_stops_at_the_newest_matches_whatever_the_order_of_their_ids(kernel, main):
    said = {}
    for part in [{"heron 1": 1}, {"heron 4": 4}, {"heron 2": 2, "heron 3": 3, "egret": 5}]:
        kernel.run("select setval('kernel.block_id_seq', (nextval('kernel.block_id_seq') / 1024 + 1) * 1024)")
        for content, hours in part.items():
            kernel.set_clock_ahead(f"{hours} hours")
            said[kernel.say(content)] = content
    kernel.run("select kj.update_index()")
    sql = "select block_id from kernel.newest_among('heron', kernel.sieve_of('main', null, null, null, null, null), 2)"
    assert sorted(said[block] for block in kernel.column(sql)) == ["heron 2", "heron 3", "heron 4"]


@pytest.mark.slow
def test_a_search_of_an_old_context_with_a_new_block_skips_what_others_said_in_between(kernel, main):
    kernel.run("select kj.say('main', case n % 4 when 0 then 'heron' else 'egret' end) from generate_series(1, 3100) n")
    kernel.run("select kj.update_index('1 min', false)")
    kernel.run(
        """insert into kernel.passage
        select nextval('kernel.block_id_seq'), 0, null, kernel.now(), 0, 5, 1, 'text', 'heron:1'
        from generate_series(1, 20000); analyze kernel.passage"""
    )
    newest = kernel.say("heron")
    kernel.run("select kj.update_index('1 min', false)")
    read = "select seq_tup_read + idx_tup_fetch from pg_stat_xact_all_tables where relid = 'kernel.passage'::regclass"
    kernel.run("begin")
    before = kernel.value(read)
    assert kernel.column("select block_id from kj.search('heron', context => 'main')")[0] == newest
    assert kernel.value(read) - before < 4000
    kernel.run("commit")


def test_a_files_line_numbers_are_not_among_its_words(kernel, main):
    ask = kernel.asking()
    kernel.run("select kj.allow(%s)", ask)
    kernel.claim().call("finish_action", ask, 0, "417|grey\n418:a3f|heron = 92")
    assert [len(found(kernel, query, mode="words")) for query in ("417", "a3f", "92", "grey_heron")] == [0, 0, 1, 1]


def test_a_streaming_block_is_found_once_it_settles(kernel, main):
    held = kernel.calling()
    block = held.append("a heron")
    assert snippets(kernel, "heron") == []
    held.finish_call(text("a heron flew", block), shell_call("cd x\nmake egret"), shell_call("kj search heron"))
    assert snippets(kernel, "heron") == ["a heron flew"]
    assert [hit.kind for hit in found(kernel, "make")] == ["tool_call"]


def test_indexing_takes_no_lock_that_a_writer_holds_or_wants(kernel, main):
    other = kernel.another()
    kernel.say("heron")
    with other.connection.transaction():
        other.say("egret")
        assert snippets(kernel, "heron egret") == ["heron"]
    with other.connection.transaction():
        assert other.value("select kj.update_index()")
        kernel.say("crane")
        assert not kernel.value("select kj.update_index()")
    assert len(found(kernel, "heron egret crane")) == 3


def test_indexing_stops_at_its_budget_and_goes_on_from_there(kernel, main):
    for number in range(3):
        kernel.say(f"heron {number}")
    assert not kernel.value("select kj.update_index('0')")
    assert kernel.value("select count(*) from kj.search('heron')") == 1
    assert len(found(kernel, "heron")) == 3


def test_bad_arguments_are_refused(kernel, main):
    for code, arguments in [
        ("KJF01", "' '"),
        ("KJF01", "repeat('x', 2001), 'exact'"),
        ("KJF02", "'x', max_hits => 0"),
        ("KJF03", "'x', kinds => '{text,prose}'"),
        ("KJF04", "'(x', 'regex'"),
        ("KJF05", "'x', 'fuzzy'"),
        ("KJF09", "'x', 'meaning'"),
        ("KJ303", "'x', subtree => 'nowhere'"),
        ("KJ103", "'x', author => 'nobody'"),
    ]:
        with refused(code):
            kernel.run(f"select kj.search({arguments})")


def test_a_gist_that_was_made_before_its_block_was_indexed_is_made_again(kernel):
    kernel.say("dog doctor", kernel.create("vet"))
    kernel.run("select kernel.renew_gist(id) from kernel.context where label = 'vet'")
    kernel.run("select kj.update_index('1 minute')")
    assert kernel.column("select cardinality(wordings) from kernel.gist where sentence = 'dog doctor'") == [1]
