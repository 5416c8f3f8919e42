"""Every request fits its model, through a real worker and a server that refuses whatever does not."""

import json
import random
import re

import pytest
from PIL import Image

from tests.support.anthropic import Status, calls, error, says, stream, thinks
from tests.support.limited import WORDINGS, Limited, Limits, images_in, picture, prose

pytestmark = pytest.mark.slow


@pytest.fixture
def model(kj, kernel, worker):
    """Plays the context `main`."""
    with Limited() as server:
        kernel.run("select kj.set_backend('limited', 'anthropic', %s)", server.url)
        kj.json("context", "create", "main", "--type", "coder", "--model", "limited/m")
        yield server


@pytest.fixture
def play(kj, kernel):
    def turn(prompt="go", *attachments, context="main"):
        kernel.run("select kj.drive(%s, %s, %s)", context, prompt, list(attachments))
        assert (ran := kj.wait(context)).code == 0, ran

    return turn


@pytest.fixture
def put(kj, project):
    def store(name, raw):
        (project / name).write_bytes(raw)
        return kj.json("cas", "put", name)["hash"]

    return store


def reading(*paths):
    return stream(*(calls(json.dumps({"path": path}), f"toolu_{n}", "read") for n, path in enumerate(paths)))


def notices(kernel, context="main"):
    return "\n".join(kernel.column("select content from kj.blocks(%s) where detail ? 'aside'", context))


def known(kj):
    return next(model for model in kj.json("model", "list") if model["name"] == "limited/m")


def window(kj, model, tokens):
    model.limits.window = tokens
    kj.json("model", "set", "limited/m", "--window", tokens)


def test_the_reply_gets_what_the_window_has_left(kj, model, play):
    model.limits.counts_reply = True
    window(kj, model, 32_768)
    play("hello")
    play(prose(40_000))
    first, second = (request["max_tokens"] for request in model.accepted)
    assert 28_000 < first < 32_000 and 8192 < second < first - 10_000 and model.refusals == []


def test_a_refusal_teaches_every_context_the_real_window(kj, kernel, model, play):
    model.limits.window = 20_000
    for n in range(3):
        play(f"part {n}\n{prose(30_000, n)}")
    assert len(model.refusals) == 1 and known(kj)["context_window"] == 20_000
    assert "Trying again within a window of 20000 tokens" in notices(kernel)
    assert "summary" in model.last and "part 2" in model.last and "part 0" not in model.last
    assert kernel.row("select cost, state from kj.model_calls where stop_reason = 'too_large'") == (0, "failed")

    kj.json("context", "create", "other", "--type", "coder", "--model", "limited/m")
    play(prose(200_000), context="other")
    assert len(model.refusals) == 1


def test_learning_one_limit_forgets_no_other(kj, model, play, put):
    model.limits.window, model.limits.reply = 20_000, 4096
    play(prose(200_000))
    model.limits.images = 0
    play("look", put("a.png", picture(40, 30)))
    assert (known(kj)["context_window"], known(kj)["max_tokens"], len(model.refusals)) == (20_000, 4096, 3)


def test_the_prompt_outlasts_a_round_of_more_calls_than_the_window_holds(kj, model, play, project):
    window(kj, model, 6000)
    (project / "a.txt").write_text(prose(500))
    model.will(reading(*["a.txt"] * 25))
    play("the errand")
    assert all(words in model.last for words in ("the errand", "toolu_24")) and '"toolu_0"' not in model.last


def test_a_learned_limit_ends_with_the_day_or_the_operators_word(kj, kernel, model, play):
    model.limits.reply = 4096
    kj.json("cast", "set", "coder", "--max-tokens", 9000)
    play()
    assert model.accepted[-1]["max_tokens"] == known(kj)["max_tokens"] == 4096
    model.limits.reply = 8000
    kj.json("model", "set", "limited/m", "--window", 100_000)
    play()
    assert model.accepted[-1]["max_tokens"] == 8000
    model.limits.reply = 64_000
    kernel.run(
        "update kernel.model_fact set noted_at = noted_at - interval '25 h', stale_at = stale_at - interval '25 h'"
    )
    play()
    assert model.accepted[-1]["max_tokens"] == 9000


def test_text_that_is_denser_than_guessed_does_not_shrink_the_window(kj, model, play):
    window(kj, model, 30_000)
    model.limits.bytes_per_token = 1
    play(prose(50_000))
    assert len(model.refusals) == 1 and known(kj)["context_window"] == 30_000


def test_a_block_larger_than_the_window_is_sent_as_its_start_and_end_and_can_be_read(kj, kernel, model, play):
    window(kj, model, 20_000)
    play("early")
    paste = "".join(f"行 {n} of the log\n" for n in range(1, 20_001))
    play(paste)
    line, block = re.search(r"read on from line (\d+) of /v/blocks/(\d+)", model.last).groups()
    assert all(words in model.last for words in ("early", "行 1 of", f"行 {int(line) - 1} of", "行 20000 of"))
    assert re.search(rf"行 {int(line) - 1} of the log\\n\[\.\.\. [^]]+\]\\n行 \d+ of the log", model.last)
    assert f"only the start and end of block {block}" in notices(kernel) and paste in kernel.contents()
    assert model.refusals == model.transcripts == []
    assert kernel.value("select count(distinct conversation_id) from kj.model_calls") == 1

    model.will(stream(calls(json.dumps({"path": f"/v/blocks/{block}", "offset": 9000, "limit": 1}), name="read")))
    play()
    assert '"9000|行 9000 of' in model.last
    assert kj.json("context", "prompt", "main", "--call", 2)["messages"] == model.accepted[1]["messages"]


def test_a_stored_text_is_searched_by_the_line_numbers_that_read_gives_it(kernel, model, play, put):
    text = "x" * 5000 + "\nthe héron\nlast"
    block = kernel.value("select kj.create_block('main', %s)", text)
    for path in (f"/v/blocks/{block}", f"/v/cas/{put('a.txt', text.encode('utf-16'))}"):
        model.will(stream(calls(json.dumps({"path": path, "pattern": "hé.on", "after": 1}), name="grep")))
        play()
        assert model.accepted[-1]["messages"][-1]["content"][0]["content"] == f"{path}:4:the héron\n{path}-5-last"


def test_the_rest_of_one_endless_line_can_be_read_too(kj, model, play):
    window(kj, model, 20_000)
    play(",".join(map(str, range(100_000))))
    last, line, block = re.search(r"(\d+),\d*\\n\[\.\.\..*?line (\d+) of /v/blocks/(\d+)", model.last).groups()
    model.will(stream(calls(json.dumps({"path": f"/v/blocks/{block}", "offset": int(line), "limit": 2}), name="read")))
    play()
    assert f",{int(last) + 2}," in model.accepted[-1]["messages"][-1]["content"][0]["content"]


def test_a_fork_onto_a_smaller_model_is_summarised_in_pieces_that_miss_nothing(kj, kernel, model, play):
    for n in range(20):
        kernel.say(f"note {n}.\n{prose(5000, n)}")
    play("first")
    kj.json("model", "set", "limited/small", "--window", 16_000)
    model.limits.window = 16_000
    kj.json("fork", "main", "--name", "small", "--model", "limited/small")
    play("second", context="small")

    pieces = model.transcripts
    assert model.refusals == [] and 2 < len(pieces) <= 8 and "left out" not in "".join(pieces)
    assert all(sum(f"note {n}." in piece for piece in pieces) == 1 for n in range(20))
    assert all(f"summary {n}" in piece and "second" in piece for n, piece in enumerate(pieces[1:], 1))
    assert model.last.index(f"summary {len(pieces)}") < model.last.index("second")
    assert [block.kind for block in kernel.blocks("small")].count("drift") == 1


def test_a_past_too_long_for_eight_pieces_keeps_what_people_said_and_names_the_gaps(kj, kernel, model, play):
    window(kj, model, 8192)
    kernel.say("the goal")
    kernel.run("select kj.create_block('main', n || %s, 'notification') from generate_series(1, 1000) n", prose(2000))
    play()
    assert len(model.transcripts) <= 8 and model.refusals == []
    assert "the goal" in model.transcripts[0] and "blocks are left out" in model.transcripts[0]
    assert "\n1000" in model.transcripts[-1]


def test_a_scribe_whose_piece_is_refused_is_given_smaller_ones(kj, kernel, model, play):
    kj.json("model", "set", "limited/m", "--window", 40_000)
    model.limits.window = 12_000
    for n in range(25):
        kernel.say(f"note {n}.\n{prose(4000, n)}")
    play()
    assert all(f"note {n}." in "".join(model.transcripts) for n in range(25))
    assert "No summary" not in notices(kernel)


@pytest.mark.parametrize("smaller", ["fallback", "cast"])
def test_a_scribe_on_a_smaller_model_than_was_expected_still_reads_everything(
    kj, kernel, model, play, anthropic, smaller
):
    model.limits.window = 12_000
    kj.json("backend", "set", "big", "--kind", "anthropic", "--base-url", anthropic.url, "--fallback", "limited/m")
    kj.json("context", "set", "main", "--model", "big/m")
    if smaller == "fallback":
        anthropic.will(Status(429, error("rate_limit_error"), {"retry-after": "300"}))
    else:
        kj.json("model", "set", "big/m", "--window", 20_000)
        kj.json("cast", "set", "scribe", "limited/m")
    for n in range(20):
        kernel.say(f"note {n}.\n{prose(4000, n)}")
    play()
    assert all(f"note {n}." in "".join(model.transcripts) for n in range(20))


def test_with_no_summary_to_be_had_excerpts_stand_in_and_say_so(kj, kernel, model, play):
    window(kj, model, 20_000)
    model.limits.writes_summaries = False
    for n in range(4):
        play(f"part {n}\n{prose(25_000, n)}")
    assert re.search("No summary could be written: .*no summaries today. Excerpts", notices(kernel))
    assert all(words in model.last for words in ("these are excerpts", "part 0", "part 2", "part 3"))


def test_the_results_that_overflowed_the_window_are_still_seen(kj, kernel, model, play, project):
    window(kj, model, 16_000)
    play(f"ancient\n{prose(10_000)}")
    for n in range(6):
        (project / f"{n}.txt").write_text(f"start of {n}\n{prose(30_000, n)}\nend of {n}")
    model.will(reading(*(f"{n}.txt" for n in range(6))))
    play("the errand")
    assert all(f"{edge} of {n}" in model.last for n in range(6) for edge in ("start", "end"))
    assert all(words in model.last for words in ("summary 1", "the errand", "Today is")) and "ancient" not in model.last
    assert model.refusals == [] and kernel.replay() == kernel.snapshot()

    kj.json("fork", "main", "--name", "thin", "--exclude", "thinking")
    assert "ancient" not in kj("context", "prompt", "thin").out
    kj.json("block", "exclude", "thin", kernel.id_of("summary 1"))
    assert "ancient" in kj("context", "prompt", "thin").out


def test_a_long_tool_call_is_cut_and_stays_an_object(kj, model, play):
    window(kj, model, 16_000)
    model.will(stream(calls(json.dumps({"path": "big.txt", "content": prose(100_000)}), name="write")))
    play()
    [call] = model.accepted[-1]["messages"][-2]["content"]
    assert "big.txt" in call["input"]["shortened"] and model.refusals == []


def test_instructions_larger_than_the_window_are_cut(kj, kernel, model, play):
    window(kj, model, 16_000)
    kernel.run("select kj.create_block('main', %s, 'instruction')", f"first rule\n{prose(200_000)}\nlast rule")
    play()
    play()
    assert all(words in model.accepted[-1]["system"][0]["text"] for words in ("first rule", "/v/blocks/", "last rule"))
    assert notices(kernel).count("instructions are cut") == 1 and model.refusals == []


def test_more_tasks_than_the_window_holds_lose_the_oldest_and_the_model_is_told(kj, kernel, model, play):
    window(kj, model, 8192)
    kernel.run("select kj.add_task('main', 'task ' || n || '.') from generate_series(1, 400) n")
    play("the errand")
    assert all(words in model.last for words in ("task 400.", "the errand", "earlier blocks are left out"))
    assert "task 1." not in model.last and model.refusals == []


def test_a_window_too_small_for_the_tools_fails_with_a_way_out_and_poisons_nothing(kj, model, play):
    model.limits.window = 500
    assert kj.turn("hello").failed_with("even the smallest request is too large")
    model.limits.window = 200_000
    play()
    kj.json("model", "set", "limited/m", "--window", 1000)
    assert kj.turn("hello").failed_with("the window of limited/m holds 1000")


def test_a_reply_that_fills_the_window_goes_on_in_a_smaller_one(kj, kernel, model, play):
    play(prose(60_000))
    model.will(stream(says("half of"), stop="model_context_window_exceeded"))
    play("more")
    assert known(kj)["context_window"] < 20_000 and model.transcripts and "half of" in model.last


def test_a_phone_photo_arrives_upright_and_small_and_its_original_is_kept(kj, kernel, model, play, put):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo = picture(2800, 2100, kind="JPEG", noisy=True, quality=95, exif=exif)
    assert len(photo) > 5_000_000
    play("look", stored := put("photo.jpg", photo))
    [sent] = images_in(model.accepted[-1])
    assert sent.height > sent.width and sent.height <= 2000 and not sent.getexif()
    assert "photo.jpg" in model.last and "2100x2800, shown at" in model.last and len(model.last) < 1_000_000
    assert kernel.value("select kj.get_object(%s)", stored) == photo


def test_the_oldest_images_go_in_one_step(kj, kernel, model, play, project):
    model.limits.images = 8
    for n in range(14):
        (project / f"{n}.png").write_bytes(picture(40, 40, n))
        model.will(reading(f"{n}.png"))
    play()
    assert [len(images_in(request)) for request in model.accepted] == [*range(9), 2, 3, 4, 2, 3, 4]
    assert [image.getpixel((0, 0))[0] for image in images_in(model.accepted[-1])] == [10, 11, 12, 13]
    assert "To see it, read /v/cas/" in model.last and "the oldest 10 images are left out" in notices(kernel)
    assert len(model.refusals) == 1 and model.transcripts == []


def test_a_model_that_refuses_images_goes_on_without_them_from_then_on(kj, kernel, model, play, put):
    model.limits.images = 0
    for n in range(2):
        play("look", put(f"{n}.png", picture(40, 40, n)))
    assert len(model.refusals) == 1 and "cannot see" in model.last and not known(kj)["sees_images"]
    assert "text alone" in notices(kernel)


def test_one_bad_image_is_left_out_and_the_model_still_sees_others(kj, kernel, model, play, put):
    answer = model.answer
    model.answer = lambda raw: (
        (400, "Could not process image") if any(i.width == 2 for i in images_in(json.loads(raw))) else answer(raw)
    )
    for width in (1, 2, 3):
        play("look", put(f"{width}.png", picture(width, 40)))
    assert [image.width for image in images_in(model.accepted[-1])] == [1, 3] and "provider refused" in model.last
    assert len(model.refusals) == 1 and "without the image in block" in notices(kernel)
    assert len(images_in(kj.json("context", "prompt", "main", "--call", 2))) == 2


def test_thinking_that_its_provider_no_longer_takes_is_left_out(kj, kernel, model, play):
    answer = model.answer
    model.answer = lambda raw: (400, "Invalid `signature` in `thinking` block") if b"stale" in raw else answer(raw)
    model.will(stream(thinks("hm", "stale"), says("one")), stream(thinks("ah", "fresh"), says("two")))
    for _ in range(3):
        play()
    assert len(model.refusals) == 1 and "fresh" in model.last and "earlier thinking" in notices(kernel)

    model.answer = lambda raw: (400, "Invalid `signature` in `thinking` block")
    assert kj.turn("go").failed_with("Invalid `signature`") and len(model.refusals) == 3


def test_a_named_window_is_believed_though_the_request_seemed_to_keep_it(kj, model, play):
    window(kj, model, 30_000)
    model.limits.bytes_per_token, model.limits.wording = 1, "maximum context length is {window} tokens"
    play(prose(50_000))
    assert model.refusals and known(kj)["context_window"] == 30_000


def test_a_proxy_that_keeps_hanging_up_on_a_large_request_is_sent_a_smaller_one(kernel, model, play, put):
    class HangsUp(model.RequestHandlerClass):
        def do_POST(self):
            if int(self.headers["content-length"]) < 1_100_000:
                super().do_POST()

    model.RequestHandlerClass = HangsUp
    play("look", *(put(f"{n}.png", picture(400, 400, n, noisy=True)) for n in range(3)))
    assert len(images_in(model.accepted[-1])) == 1 and "hung up on a large request" in notices(kernel)


def test_a_refusal_that_only_mentions_images_is_not_about_them(kj, worker, fake_backend):
    kj.json("context", "create", "main", "--model", "fake/m")
    fake_backend.will(Status(400, error("invalid_request_error", "no such docker image")))
    assert kj.turn("hello").failed_with("no such docker image") and len(fake_backend.requests) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_text_attachment_arrives_with_its_name_and_content(model, play, put, encoding):
    play("why?", put("app.ts", "the héron fell over\n".encode(encoding)))
    [attached, _] = model.accepted[-1]["messages"][0]["content"][-2:]
    assert re.fullmatch(r'\[attached file "app.ts", at /v/cas/\w{64}\] the héron fell over\n', attached["text"])


def test_attachments_that_cannot_be_shown_say_why_and_stop_nothing(kernel, model, play, put):
    files = {"cut.png": picture(300, 300, noisy=True)[:9000], "a.bin": b"\0\1\2", "empty": b"", "lost.txt": b"lost"}
    hashes = [put(name, raw) for name, raw in files.items()]
    kernel.run("update kernel.chunk set data = 'lust' where data = 'lost'")
    play("look", *hashes)
    assert all(why in model.last for why in ("cannot be read", "neither text nor", "It is empty", "is damaged"))
    play("again", put("lost.txt", b"lost"))
    assert model.last.count("] lost") == 1


def test_a_heic_photo_is_named_with_a_way_to_convert_it(kj, model, play, put, project):
    photo = b"\0\0\0\x18ftypheic\0\0\0\0mif1heic"
    (project / "a.heic").write_bytes(photo)
    model.will(reading("a.heic"))
    play("look", put("b.heic", photo))
    assert model.last.count("heif-convert") == 2
    assert kj("run", "--context", "main", f"look @{project}/a.heic").failed_with("heif-convert")


def test_a_secret_in_an_attachment_is_redacted_from_what_is_sent(kernel, model, play, put):
    play("look", put("env", "KEY=hunter2hunter2\n".encode("utf-16")))
    kernel.run("select kj.redact('hunter2hunter2')")
    play()
    assert "KEY=**************" in model.last


@pytest.mark.parametrize("seed", [*range(4), *(pytest.param(n, marks=pytest.mark.slow) for n in range(4, 24))])
def test_any_log_ends_in_a_request_that_a_server_with_any_limits_accepts(kj, kernel, model, play, put, project, seed):
    chance = random.Random(seed)

    def size():
        return int(10 ** chance.uniform(1, 5.7))

    def text():
        return chance.choice([prose(size(), seed), "語" * (size() // 3), '"\n' * (size() // 2)]) + "."

    def file():
        name = f"file{chance.random()}"
        sides = [chance.choice([10, 300, 2400]) for _ in range(2)]
        is_image = chance.random() < 0.5
        return name, picture(*sides, size(), noisy=min(sides) < 2400) if is_image else text().encode()

    context = "main"
    for step in range(4):
        if step % 2 == 0:
            model.limits = Limits(
                window=int(10 ** chance.uniform(4, 5.3)),
                bytes_per_token=chance.uniform(1.2, 5),
                counts_reply=chance.random() < 0.5,
                wording=chance.choice(WORDINGS),
                reply=chance.choice([2048, 16_384, 64_000]),
                bytes=int(10 ** chance.uniform(4.7, 7.5)),
                images=chance.choice([0, 1, 3, 100]),
                writes_summaries=chance.random() < 0.8,
            )
            context = kj.json("fork", context, "--name", f"fork{step}", "--model", f"limited/m{step}")["label"]
        for _ in range(chance.randrange(4)):
            kind = chance.choices(["text", "notification", "instruction"], [5, 2, 1])[0]
            kernel.run("select kj.create_block(%s, %s, %s)", context, text(), kind)
        many = chance.choice([0, 0, 300])
        kernel.run("select kj.say(%s, 'note ' || n) from generate_series(1, %s) n", context, many)
        for _ in range(chance.randrange(3)):
            files = dict(file() for _ in range(chance.randint(1, 4)))
            for name, raw in files.items():
                (project / name).write_bytes(raw)
            model.will(reading(*files))
        model.will(stream(says(text())))
        play(f"step {step}\n{text()}", *(put(*file()) for _ in range(chance.randrange(3))), context=context)
        assert model.replies == [] and f"step {step}" in model.last
