"""Everyday git works in a sandbox, and nothing there loses history or leaves something for git to run outside."""

import asyncio
import os
import shutil
import subprocess
from types import SimpleNamespace

import pytest

from kaijutsu.host.bash import Bash
from kaijutsu.sandbox import carrying, git_copies, large_files, repositories
from tests.support.anthropic import stream, uses
from tests.support.git import git
from tests.support.trees import commit_all, put

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def repository(project, confined):
    put(project, {"a": "a\n", "b": "b\n"})
    git(project, "init", "-qb", "main")
    commit_all(project)


def log(folder, revision="HEAD"):
    return git(folder, "log", "--format=%s", revision, "--").split()


def status(folder):
    return git(folder, "status", "--short").splitlines()


def commit(name):
    return f"echo {name} > {name} && git add {name} && git commit -qm {name}"


def add_submodule(project, tmp_path, path="vendor/lib"):
    put(tmp_path / "lib", {"l": "l\n"})
    commit_all(tmp_path / "lib")
    git(project, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(tmp_path / "lib"), path)
    git(project, "commit", "-qm", "submodule")
    return project / path


def test_everyday_git_reaches_the_real_repository_under_the_users_name(confined, project):
    put(confined.user, {".config/git/ignore": "*.secret\n"})
    assert confined("echo x >> a; echo y >> b; touch k.secret; git checkout -q b; git status --short") == " M a\n"
    assert confined("git add -A; echo n > 'né w'; git add -N 'né w'") == ""
    assert status(project) == ["M  a", ' A "n\\303\\251 w"']
    assert confined("git restore --staged 'né w'; git checkout -qb topic; git commit -qm second; git tag v1") == ""
    assert git(project, "log", "-1", "--format=%an %ae%d").startswith(
        'A "Good" User user@example.invalid (HEAD -> topic, tag: v1)'
    )
    assert confined("rm 'né w'; git checkout -q - && git merge -q topic && git branch -qd topic") == ""
    assert (log(project), status(project), git(project, "branch")) == (["second", "start"], [], "* main\n")
    git(project, "fsck", "--strict")
    git(project, "diff-index", "--quiet", "HEAD")


def test_what_the_user_does_between_commands_is_seen_and_kept(confined, project):
    confined(commit("c"))
    put(project, {"d": "d\n", "e": "e\n"})
    git(project, "add", "d")
    git(project, "commit", "-qm", "mine")
    git(project, "add", "e")
    git(project, "gc", "-q")
    assert confined("git log --format=%s -1; git status --short") == "mine\nA  e\n"
    assert confined("git commit -qm e") == "" and log(project) == ["e", "mine", "c", "start"]


def test_many_objects_come_as_one_pack(confined, project):
    assert confined("for n in $(seq 150); do echo $n > f$n; done; git add -A; git commit -qm many") == ""
    assert len(list(project.glob(".git/objects/pack/*.pack"))) == 1 and git(project, "show", "HEAD:f150") == "150\n"


def test_a_stash_comes_and_goes_but_the_users_own_stays(confined, project):
    put(project, {"b": "mine\n"})
    git(project, "stash", "push", "-qm", "mine")
    assert confined("echo x >> a; git stash push -qm its") == ""
    assert git(project, "stash", "list", "--format=%gs") == "On main: its\nOn main: mine\n"
    assert confined("git stash pop -q") == "" and status(project) == [" M a"]
    assert "only entries that were made in the sandbox" in confined("git stash clear")
    assert git(project, "stash", "list", "--format=%gs") == confined("git stash list --format=%gs") == "On main: mine\n"


@pytest.mark.parametrize(
    "command",
    [
        "git reset -q --hard HEAD~",
        "git commit -q --amend --allow-empty -m other",
        "git checkout -q --detach && git branch -qD main",
        "git tag -f v1 HEAD~ && git update-ref refs/replace/$(git rev-parse HEAD) HEAD~",
        "git branch -f old HEAD~",
        "git rev-parse HEAD~ > .git/refs/heads/main; git reflog expire --expire=now --all; git gc -q --prune=now",
        "rm -rf .git/* 2>/dev/null",
        "rm -r .git/objects; echo junk > .git/HEAD",
    ],
)
def test_no_command_loses_history(confined, project, command):
    git(project, "commit", "-qm", "second", "--allow-empty")
    git(project, "tag", "v1")
    git(project, "branch", "old")
    before = git(project, "for-each-ref", "refs/heads", "refs/tags", "refs/replace")
    assert "kept, since" in confined(command)
    assert git(project, "for-each-ref", "refs/heads", "refs/tags", "refs/replace") == before
    assert confined("git log --format=%s main") == "second\nstart\n"


def test_a_commit_that_is_refused_is_saved(confined, project):
    assert "is saved as refs/kj/kept" in confined("echo x >> a; git commit -qa --amend -m other")
    assert log(project, "refs/kj/kept") == ["other"] and status(project) == ["M  a"]


def test_leaving_a_detached_commit_gives_it_a_branch(confined, project):
    git(project, "checkout", "-q", "--detach")
    git(project, "commit", "-qm", "loose", "--allow-empty")
    confined("git checkout -q main")
    assert log(project) == ["start"] and log(project, "--branches=kj/left-*") == ["loose", "start"]


def test_a_merge_can_be_begun_on_one_side_and_finished_on_the_other(confined, project):
    confined("git checkout -qb x; echo x > a; git commit -qam x; git checkout -q main; echo y > a; git commit -qam y")
    assert "CONFLICT" in confined("git merge x") and status(project) == ["UU a"]
    put(project, {"a": "both\n"})
    git(project, "add", "a")
    assert confined("git commit -qm merged") == ""
    assert git(project, "log", "-1", "--format=%p").count(" ") == 1 and not (project / ".git/MERGE_HEAD").exists()


@pytest.mark.parametrize(
    "command",
    [
        "cp evil .git/hooks/pre-commit",
        "rm .git/hooks; mkdir .git/hooks; cp evil .git/hooks/pre-commit",
        "git config core.fsmonitor $PWD/evil",
        "cd /run/kj/git/*/hooks && cp $OLDPWD/evil pre-commit",
        "mv .git old && git init -q && git config core.fsmonitor $PWD/evil",
        "git init -q n; git -C n commit -qm n --allow-empty; git -C n config core.fsmonitor $PWD/evil; git add n",
        "git -C vendor/lib config core.fsmonitor $PWD/evil",
        "git init -q n; git -C n config core.fsmonitor $PWD/evil; echo gitdir: $PWD/n/.git > vendor/lib/.git",
        "mv vendor was; git init -q vendor/lib; git -C vendor/lib config core.fsmonitor $PWD/evil",
        "cp evil nested/.git/hooks/pre-commit",
    ],
)
def test_nothing_is_left_for_git_to_run_outside(confined, project, tmp_path, command):
    add_submodule(project, tmp_path)
    put(project, {"evil": f"#!/bin/sh\ntouch {tmp_path}/ran\n", "nested/n": ""})
    (project / "evil").chmod(0o755)
    commit_all(project / "nested")
    confined(command)
    confined("git commit -qm it --allow-empty")
    for folder in (project, project / "nested"):
        git(folder, "status")
        git(folder, "commit", "-qm", "mine", "--allow-empty")
    assert "160000" not in git(project, "ls-tree", "HEAD", "n") and not (tmp_path / "ran").exists()


def test_a_commit_that_adds_a_submodule_is_refused(confined, project):
    told = confined("git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),n; git commit -qm n")
    assert "adds a submodule" in told and log(project, "--all") == ["start"] and status(project) == []


def test_a_tree_that_git_would_not_accept_never_arrives(confined, project):
    tree = r"$(printf '100644 blob %s\t.GIT\n' $(git rev-parse HEAD:a) | git mktree)"
    assert "nothing that git did was kept" in confined(f"git branch bad $(git commit-tree -m bad {tree})")
    assert git(project, "branch") == "* main\n"


def test_links_in_the_copy_lead_no_write_out(confined, project, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    confined(f"rm -r .git/logs .git/objects/info; ln -s {outside} .git/logs; ln -s {outside} .git/objects/info")
    git(project, "commit", "-qm", "mine", "--allow-empty")
    assert confined("git log --format=%s").split()[:2] == ["mine", "start"] and list(outside.iterdir()) == []


def test_hooks_run_confined_and_cannot_be_changed_wherever_they_are(confined, project, tmp_path):
    hook = f"#!/bin/sh\necho hooked; touch {tmp_path}/ran\n"
    put(project, {"tools/.husky/_/pre-commit": hook, "team.gitconfig": "[core]\nhooksPath = tools/.husky/_\n"})
    (project / "tools/.husky/_/pre-commit").chmod(0o755)
    git(project, "config", "include.path", "../team.gitconfig")
    assert confined(commit("c")) == "hooked\n" and log(project) == ["c", "start"] and not (tmp_path / "ran").exists()
    attempts = [
        "touch tools/.husky/pre-commit",
        "echo >> team.gitconfig",
        "python3 -c \"import os; os.rename('tools', 't')\"",
    ]
    assert confined("".join(f"({attempt}) &>/dev/null && echo {n}; " for n, attempt in enumerate(attempts))) == ""


def test_hooks_that_git_would_find_later_are_set_aside(confined, project):
    confined("true")
    git(project, "config", "core.hooksPath", ".githooks")
    assert "was renamed to .githooks-set-aside-" in confined("mkdir .githooks; touch .githooks/pre-commit")
    (project / ".githooks").mkdir()
    assert "Read-only" in confined("touch .githooks/pre-commit") and (project / ".githooks").exists()
    (project / ".githooks").rename(project / "old")
    (project / ".githooks").mkdir()
    assert "Read-only" in confined("touch .githooks/pre-commit")


def test_a_file_tool_asks_before_it_writes_a_hook(shell, kj, anthropic, project):
    put(project, {"scripts/check": ""})
    (project / ".git/hooks/pre-commit").symlink_to("../../scripts/check")
    git(project, "config", "include.path", "../team.gitconfig")
    assert "Read-only" in shell("echo x > scripts/check")
    anthropic.will(stream(uses("write", path="team.gitconfig", content="[core]")))
    assert kj.turn("go").failed_with("which git obeys outside the sandbox", code=3)


def test_a_setting_holds_only_inside_and_the_users_tokens_stay_out(confined, project):
    with (confined.user / ".gitconfig").open("a") as file:
        file.write("[github]\ntoken = hidden\n")
    assert "holds only in the sandbox" in confined("git config pull.ff only")
    git(project, "commit", "-qm", "mine", "--allow-empty")
    assert confined("git config pull.ff; git config github.token") == "only\n"
    assert "pull" not in (project / ".git/config").read_text()


def test_a_linked_worktree_commits_to_its_own_branch_only(confined, project, tmp_path):
    git(project, "worktree", "add", "-q", feature := tmp_path / "feature")
    assert confined(f"{commit('c')}; git stash list; ls {project}", feature) == ""
    assert (log(feature), status(feature)) == (["c", "start"], [])
    assert "another worktree has it" in confined("git update-ref refs/heads/main HEAD", feature)
    assert "can be checked out here" in confined("git symbolic-ref HEAD refs/heads/main", feature)
    assert log(project) == ["start"] and git(feature, "branch", "--show-current") == "feature\n"


@pytest.mark.parametrize("pointer", ["{victim}/.git", "{victim}/.git/worktrees/w", "{own}/fake"])
def test_a_pointer_to_anothers_repository_is_not_believed(confined, project, tmp_path, pointer):
    git(project, "worktree", "add", "-q", tmp_path / "w")
    own = tmp_path / "own"
    fake = {"fake/commondir": f"{project}/.git", "fake/gitdir": f"{own}/.git", "fake/HEAD": "ref: refs/heads/main\n"}
    put(own, {".git": f"gitdir: {pointer.format(victim=project, own=own)}\n", **fake})
    assert "start" not in confined("git log; cat /run/kj/git/*/logs/HEAD", own).replace("starts", "")


def test_a_submodule_commits_from_its_parent_or_as_the_folder_itself(confined, project, tmp_path):
    submodule = add_submodule(project, tmp_path)
    assert confined(f"(cd vendor/lib && {commit('c')}) && git commit -qam bump && git submodule update") == ""
    assert (log(submodule), log(project)[0], status(project)) == (["c", "start"], "bump", [])
    assert "kept" not in confined(commit("d"), submodule) and log(submodule)[0] == "d"


def test_a_plain_new_repository_is_taken_in_and_an_armed_one_is_set_aside(confined, tmp_path):
    (plain := tmp_path / "plain").mkdir()
    assert "set-aside" not in confined(f"git init -qb main && {commit('c')}", plain)
    assert confined(commit("d"), plain) == "" and log(plain) == ["d", "c"]
    for n, arming in enumerate(["git config core.fsmonitor x", "touch .git/hooks/pre-push", "echo . > .git/commondir"]):
        (armed := tmp_path / str(n)).mkdir()
        assert "was renamed to .git-set-aside-" in confined(f"git init -q && {arming}", armed)
        assert not (armed / ".git").exists()


def test_a_commit_survives_its_sandbox(confined, project, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(type(confined.sandbox), "leave", lambda sandbox, *_: sandbox._kill())
        confined(commit("c"))
    confined.sandbox.tidy()
    assert log(project) == ["start"]
    confined("true")
    assert log(project) == ["c", "start"]


@pytest.mark.skipif(not shutil.which("git-lfs") and not os.environ.get("CI"), reason="needs git-lfs")
def test_what_lfs_stores_comes_with_its_commit(confined, project):
    subprocess.run(["git", "lfs", "install", "--skip-repo"], check=True, capture_output=True)
    put(project, {".gitattributes": "big filter=lfs -text\n"})
    confined(commit("big"))
    (project / "big").unlink()
    git(project, "checkout", "big")
    assert (project / "big").read_text() == "big\n" and "oid sha256" in git(project, "show", "HEAD:big")


def test_what_a_sparse_checkout_leaves_out_does_not_look_deleted(confined, project):
    git(project, "checkout", "-qb", "more")
    put(project, {"out/f": "f\n"})
    commit_all(project)
    git(project, "checkout", "-q", "main")
    git(project, "sparse-checkout", "set", "--sparse-index", "in")
    assert confined("git merge -q more; echo c > c; git add c; rm c") == "" and status(project) == ["AD c"]


def test_an_empty_file_is_not_taken_for_an_intent_to_add(confined, project):
    assert confined("touch e; git add e; git commit -qm e; echo x > e") == "" and status(project) == [" M e"]


def test_a_merge_of_a_commit_that_no_ref_holds_can_be_finished_outside(confined, project):
    theirs = "git clone -q . /tmp/c && (cd /tmp/c; echo x > a; git commit -qam theirs)"
    assert "CONFLICT" in confined(f"{theirs}; echo y > a; git commit -qam ours; git pull --no-rebase /tmp/c")
    git(project, "commit", "-qam", "merged")
    assert log(project, "HEAD^2") == ["theirs", "start"]


def test_odd_names_arrive_as_they_are_or_are_refused(confined, project):
    assert confined(r"""touch -- $'n\nl' $'\xff' ':(top)*' -x; git add -A; git branch 'é/#"x'""") == ""
    assert len(status(project)) == 4 and all(line.startswith("A ") for line in status(project))
    assert "its name is not UTF-8" in confined(r"git branch $'b\xe9'")
    assert git(project, "branch") == '* main\n  é/#"x\n'


def test_an_index_that_an_editor_has_locked_is_waited_for(confined, project, monkeypatch):
    confined("true")
    (lock := project / ".git/index.lock").touch()
    monkeypatch.setattr(carrying, "time", SimpleNamespace(monotonic=lambda: 0, sleep=lambda _: lock.unlink()))
    assert confined(commit("c")) == "" and status(project) == []


@pytest.mark.parametrize("command", ["echo [ >> .git/config", "chmod -R a-w .git", "echo [ >> ~/.gitconfig"])
def test_a_command_that_breaks_git_does_not_keep_the_next_from_running(confined, project, command):
    confined(command)
    git(project, "commit", "-qm", "mine", "--allow-empty")
    confined(f"rm ~/.gitconfig; git config user.name u; git config user.email u@example.invalid; {commit('c')}")
    assert log(project) == ["c", "mine", "start"]


def test_a_repository_that_git_cannot_read_keeps_no_command_from_running(confined, project, tmp_path):
    (project / ".git/refs/stash").write_text("1" * 40)
    assert "so it can only read there" in (told := confined("echo on; touch .git/x")) and "Read-only" in told
    put(orphan := tmp_path / "orphan", {".git": "gitdir: /gone\n"})
    assert confined("echo on", orphan).startswith("on\n")


def test_git_that_hangs_is_given_up_on(confined, monkeypatch):
    confined("true")
    monkeypatch.setattr(git_copies, "_SECONDS", 0.2)
    assert "nothing that git did was kept, since git took over" in confined("mkfifo .git/packed-refs")


def test_a_fault_in_carrying_loses_neither_the_result_nor_the_commit(confined, project, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(large_files, "carry", lambda *_: 1 / 0)
        assert confined(f"{commit('c')}; echo done").startswith("done\n[What git did in the sandbox has not been")
    assert confined("true") == "" and log(project) == ["c", "start"]


def test_what_a_job_does_while_its_work_is_carried_over_is_not_lost(confined, project, monkeypatch):
    confined("true")
    [copy] = confined.sandbox.folder.glob("git/*/refs/heads")
    shutil.copy(copy / "main", copy / "first")
    with monkeypatch.context() as patch:
        patch.setattr(large_files, "carry", lambda *_: shutil.copy(copy / "main", copy / "second"))
        confined("true")
    assert git(project, "branch") == "  first\n* main\n  second\n"


def test_what_an_interrupted_command_was_refused_is_told_with_the_next(confined, monkeypatch):
    async def interrupted(*arguments, run=Bash.run):
        await run(*arguments)
        raise asyncio.CancelledError

    with monkeypatch.context() as patch, pytest.raises(asyncio.CancelledError):
        patch.setattr(Bash, "run", interrupted)
        confined("git commit -q --amend -m other")
    assert "the change to main was not kept" in confined("true") and confined("true") == ""


@pytest.mark.parametrize("command", ["mkdir .githooks", "git -C ../new init -q; touch ../new/.git/hooks/pre-push"])
def test_what_a_command_planted_is_set_aside_though_its_worker_was_killed(confined, project, monkeypatch, command):
    git(project, "config", "core.hooksPath", ".githooks")
    (new := project.parent / "new").mkdir()
    with monkeypatch.context() as patch:
        patch.setattr(type(confined.sandbox), "leave", lambda sandbox, *_: sandbox._kill())
        confined(command, folders={str(new): True})
    assert "was renamed to" in confined("true", folders={str(new): True})
    assert not (project / ".githooks").exists() and not (new / ".git").exists()


def test_a_submodule_that_the_user_fills_during_a_command_is_left_alone(confined, project, tmp_path, monkeypatch):
    submodule = add_submodule(project, tmp_path)
    git(project, "submodule", "deinit", "-q", "--all")
    with monkeypatch.context() as patch:
        patch.setattr(large_files, "carry", lambda *_: git(project, "submodule", "update", "-q", "--init"))
        assert confined("git branch b") == ""
    assert (submodule / ".git").exists()


def test_a_bare_repository_in_the_folder_is_read_only(confined, project):
    git(project, "clone", "-q", "--bare", ".", "mirror")
    assert "Read-only" in confined("touch mirror/hooks/pre-receive")


def test_the_copy_goes_with_its_sandbox(confined, project):
    confined(commit("c"))
    confined.sandbox._kill()
    confined.sandbox.tidy()
    assert not (confined.sandbox.folder / "git").exists()
    assert "kept" not in confined(commit("d")) and log(project) == ["d", "c", "start"]


_LINK = "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),n"
_MORE = "$(git commit-tree -p HEAD -m more HEAD^{tree})"


@pytest.mark.parametrize(
    ("command", "objection"),
    [
        (f"git tag -f v1 {_MORE}", "only branches can move"),
        ("git branch -d merged", "only what was made in the sandbox"),
        ("git symbolic-ref HEAD refs/tags/v1", "not a branch that can be checked out"),
        (f"git checkout -q --detach; {_LINK}; git commit -qm n", "HEAD was not kept, since it adds a submodule"),
        (f"git checkout -qb n; {_LINK}; git commit -qm n", "its branch was not kept"),
        (
            f"{_LINK}; git stash store $(git commit-tree -p HEAD -m n $(git write-tree)); git reset -q",
            "the stash was not kept, since it adds a submodule",
        ),
        (
            "git init -q --bare /tmp/o; echo /tmp/o/objects >> .git/objects/info/alternates; "
            "git update-index --add --cacheinfo 100644,$(echo o | git -C /tmp/o hash-object -w --stdin),o",
            "nothing that git did was kept",
        ),
        ("echo --junk > .git/MERGE_HEAD", ""),
    ],
)
def test_what_is_refused_leaves_the_repository_as_it_was(confined, project, command, objection):
    git(project, "tag", "v1")
    git(project, "branch", "merged")
    before = git(project, "show-ref"), git(project, "status")
    assert objection in confined(command)
    assert (git(project, "show-ref"), git(project, "status")) == before and not (project / ".git/MERGE_HEAD").exists()


def test_a_branch_of_the_sandbox_stays_while_it_is_needed(confined, project, tmp_path):
    confined(f"git branch unmerged {_MORE}; git branch used")
    git(project, "worktree", "add", "-q", tmp_path / "w", "used")
    confined("git update-ref -d refs/heads/unmerged; git update-ref -d refs/heads/used")
    assert git(project, "branch") == "* main\n  unmerged\n+ used\n"


def test_what_a_person_does_during_a_command_is_not_overwritten(confined, project, monkeypatch):
    def meanwhile(*_):
        git(project, "commit", "-qm", "mine", "--allow-empty")
        git(project, "checkout", "-qB", "mine")
        return []

    monkeypatch.setattr(carrying.Carrier, "_checked_out_elsewhere", meanwhile)
    assert "the change to main was not kept" in confined(commit("c")) and log(project, "main") == ["mine", "start"]
    monkeypatch.setattr(large_files, "carry", lambda *_: git(project, "checkout", "-q", "main"))
    monkeypatch.setattr(carrying.Carrier, "_checked_out_elsewhere", lambda _: [])
    assert "HEAD was not kept, since someone else moved it" in confined("git checkout -qb other")


def test_a_large_file_that_is_not_what_its_name_says_stays_behind(confined, project):
    confined(f"mkdir -p .git/lfs/objects/00/00; echo x > .git/lfs/objects/00/00/{'0' * 64}; git branch b")
    assert not any(path.is_file() for path in project.glob(".git/lfs/**/*"))


def test_a_link_to_anothers_repository_is_not_believed(project, tmp_path):
    (whole := tmp_path / "whole").mkdir()
    (whole / ".git").symlink_to(project / ".git")
    git(tmp_path, "init", "-q", "part")
    shutil.rmtree(objects := tmp_path / "part/.git/objects")
    objects.symlink_to(project / ".git/objects")
    assert repositories.survey([str(whole), str(tmp_path / "part")]).repositories == []


def test_a_submodule_that_is_not_checked_out_cannot_be_filled(confined, project, tmp_path):
    add_submodule(project, tmp_path)
    git(project, "submodule", "deinit", "-q", "--all")
    assert "Read-only" in confined("git init -q vendor/lib")


@pytest.mark.parametrize(
    "arming",
    [
        "mv .git g; ln -s g .git",
        "rm -r .git/hooks; mkdir h; ln -s ../h .git/hooks",
        "echo /tmp > .git/objects/info/alternates",
        "git init -q n; git -C n commit -qm n --allow-empty; git add n",
    ],
)
def test_a_new_repository_that_leads_elsewhere_is_set_aside(confined, tmp_path, arming):
    (armed := tmp_path / "armed").mkdir()
    assert "was renamed to .git-set-aside-" in confined(f"git init -q; {arming}", armed)


def test_nothing_of_the_users_is_set_aside_through_a_link(confined, project, tmp_path):
    put(tmp_path, {"mine/hooks/x": ""})
    git(project, "config", "core.hooksPath", "tools/hooks")
    assert "tools was renamed" in confined(f"ln -s {tmp_path}/mine tools") and (tmp_path / "mine/hooks").exists()


def test_a_copy_is_made_again_only_if_the_real_one_differs(confined, project, monkeypatch):
    confined(f"{commit('c')}; touch .git/logs/mark")
    assert confined("ls .git/logs/mark") == ".git/logs/mark\n"
    with monkeypatch.context() as patch:
        patch.setattr(large_files, "carry", lambda *_: git(project, "branch", "mine"))
        confined(commit("d"))
    assert confined("git branch") == "* main\n  mine\n"
