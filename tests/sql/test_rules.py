"""How far a remembered approval reaches, and how that is put into words."""

import pytest

from tests.sql.test_policy import gated, states


@pytest.fixture(autouse=True)
def folder(kernel, tmp_path):
    (folder := tmp_path.resolve() / "project").mkdir()
    kernel.create(cwd=str(folder))
    return folder


def offers_for(kernel, command):
    ask = gated(kernel, command)
    assert kernel.column("select to_jsonb(o) from kj.rule_offers(%s::text) o", ask.id) == ask.offers
    return ask.offers


def remember(kernel, command, how):
    kernel.run(f"select kj.allow(%s::text, {how})", gated(kernel, command).id)


@pytest.mark.parametrize(("scope", "outside"), [("session", "pending"), ("project", "pending"), ("always", "allowed")])
def test_a_family_leaves_its_folder_only_if_it_was_remembered_for_everywhere(kernel, folder, scope, outside):
    (folder / "up").symlink_to("..")
    remember(kernel, "rm build.log", f"'{scope}', true")
    assert states(kernel, "rm -rf build", f"rm {folder}/a") == ["allowed"] * 2
    assert states(kernel, "rm -rf /etc", "rm a ../b", "rm up/a", "rm $(cat a)", "cat a | xargs rm") == [outside] * 5


def test_an_ask_says_why_a_rule_did_not_cover_it(kernel):
    remember(kernel, "rm a", "'project', true")
    assert gated(kernel, "rm /etc/a").rule == "remembered rule 1 covers only its folder, and this reaches /etc/a"
    remember(kernel, "rm /etc/a", "'always', true")
    assert gated(kernel, "rm /etc/b").rule == "remembered rule 2"


def test_a_rule_for_cd_does_not_carry_another_out_of_the_folder(kernel):
    remember(kernel, "rm a", "'project', true")
    remember(kernel, "cd /etc", "'always', prefix => '{cd}'")
    assert states(kernel, "cd /etc && ls /dev/null", "cd /etc && rm a") == ["allowed", "pending"]


def test_a_path_that_the_rule_itself_spells_out_is_covered_and_no_other(kernel):
    remember(kernel, "cp /etc/hosts a", "'project', prefix => '{cp,/etc/hosts}'")
    remember(kernel, "touch /etc/a", "'project'")
    assert states(kernel, "cp /etc/hosts b", "touch /etc/a", "cp /etc/hosts ../b") == ["allowed", "allowed", "pending"]


def test_an_exact_rule_asks_again_once_a_link_leads_somewhere_new(kernel, folder):
    remember(kernel, "rm -rf build/", "'project'")
    (folder / "build").symlink_to("/etc")
    assert states(kernel, "rm -rf build/") == ["pending"]
    remember(kernel, "rm -rf build/", "'project'")
    assert states(kernel, "rm -rf build/") == ["allowed"]
    (folder / "build").unlink()
    (folder / "build").symlink_to("/usr")
    assert states(kernel, "rm -rf build/") == ["pending"]


def test_an_exact_rule_does_not_change_files_that_are_named_only_at_run_time(kernel):
    for command in ("rm $(cat a)", "make -j$(cat a)"):
        remember(kernel, command, "'project'")
    assert states(kernel, "rm $(cat a)", "make -j$(cat a)") == ["pending", "allowed"]


def test_a_rule_is_listed_in_the_words_that_offered_it(kernel, folder):
    offers = offers_for(kernel, "rm a")
    assert [offer["allows"] for offer in offers] == [
        "Allows this exact command, in the context main.",
        f"Allows this exact command, in every context that works in {folder} or a worktree of it.",
        "Allows this exact command, in every context.",
        "Allows any command that begins `rm`, in the context main, "
        "if the paths that it is given are in that context's folder.",
        f"Allows any command that begins `rm`, in every context that works in {folder} or a worktree of it, "
        "if the paths that it is given are in that folder.",
        "Allows any command that begins `rm`, in every context, on any path.",
    ]
    for offer in offers:
        remember(kernel, "rm a", f"'{offer['remember']}', {offer['family']}")
        assert kernel.value("select (kj.forget_rule(max(id))).allows from kj.rules") == offer["allows"]


def test_an_offer_warns_when_it_would_not_cover_this_very_call(kernel):
    caveats = {(o["remember"], o["family"]): o["caveat"] for o in offers_for(kernel, "rm /etc/a") if o["caveat"]}
    assert caveats == dict.fromkeys(
        [("session", True), ("project", True)], "This call would still ask, since it reaches /etc/a."
    )


def test_only_what_could_be_saved_is_offered(kernel):
    def offered(command, prefix=None, **how):
        ask = gated(kernel, command, **how)
        return kernel.column("select distinct family from kj.rule_offers(%s::text, %s)", ask.id, prefix)

    assert offered("touch $HOME") == offered("python a.py", ["python", "a.py"]) == [True]
    assert offered("python a.py") == [False]
    assert offered("touch a", ["rm"]) == offered("touch a", policy=b'ask = ["touch"]') == offered("ls") == []
    assert kernel.rows("select * from kj.rules") == []
