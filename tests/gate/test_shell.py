import pytest

from kaijutsu.gate.syntax import TooComplex
from kaijutsu.host.workspace import Workspace

READS = r"""
ls -la src && pwd
cat README.md | head -n 5 | wc -l
head -20 src/a.py; tail -n +2 src/b.py
cd src && cat ../README.md
(cd src && ls) && cat README.md
cd src/deep && ls 2>/dev/null | head
grep -rn --include='*.py' -e 'a|b' . 2>&1 | sort -u | uniq -c
grep -n '/etc/passwd' README.md
grep -E "^def .*$" src/*.py
grep -R x src
rg -n -g '!*.lock' "def main" src
find . -type f \( -name '*.py' -o -name '*.md' \) -not -path './.git/*' -print
find src -name '*.py' -exec wc -l {} +
find src -name '*.py' -print0 | xargs -0 grep -n x
cd src && git ls-files | grep py | xargs wc -l
grep -rl text src | xargs -I{} head -1 {}
sed -n '1,5p;10p' README.md
sed -e 's/a/b/g' -e '/^#/d' README.md
sed -n '/^def /,/^$/p' src/a.py
awk -F: 'NR>1 {print $1}' README.md
jq -r --arg a b '.items[] | .name' README.md
git status --short && git diff --stat HEAD~1..HEAD -- src
git --no-pager log --oneline -n 5 --format='%h %s' @{u}..HEAD
git -C src blame -L 1,5 a.py
git branch -a; git branch --show-current; git tag -l 'v*'; git remote -v; git stash list
diff -u src/a.py <(git show HEAD:src/a.py)
cat links/in
cat src/{a,b}.py
echo "in $(pwd) at `date`: $?"
printf '%s\n' "$HOME"
[ -f README.md ] && echo yes || echo no
[[ -d src && ! -f x ]] && ls
if test -d src; then ls src; else echo none; fi
for f in src/*.py; do echo "== $f"; head -1 "$f"; done
f=src/a.py; wc -l $f
LC_ALL=C sort README.md
env LC_ALL=C timeout 5 nice -n 5 ls
/bin/ls; command -v python; python3 --version
bash -c 'ls | wc -l'
set -euo pipefail; wc -l < README.md
cat <<< "a b"
ls # a comment; rm x
awk '/foo|bar/ {print $1}' README.md; sed 's/[ \t]*$//' README.md
GIT_PAGER=cat git log -SOld; node -v; printf -- '--- %s\n' a
TZ=America/Argentina/ComodRivadavia_x+ date; echo oops >&2
xxd -l 16 README.md; tree -L 2
cd ./src || exit
kj context list --json | jq length
kj block cat . 3; kj ledger list; kj --help
""".strip().splitlines()

ASKS = r"""
make
ls; rm x
ls >x
ls 2>&1 >>x
ls &>x
ls >&x
echo gone < README.md > /dev/stdin
echo gone 2<README.md >/dev/stderr
echo gone < README.md 1>&0 >/dev/stdout
sed 's/[^]/x/;s#]/Y/w out#z#' README.md
xxd -ps ../secret
tree -Po x out
strings @../secret
rg -l '( ../secret ' src 2>&1 | xargs cat
cd src && ls | xargs awk
find src -type d -exec git -C {} log \;
git log --format=%G?
LANG=aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa: ls
ls 2>/dev/null /etc
ls & ls
echo $(rm x)
echo "`rm x`"
echo ${x:-$(rm x)}
echo $((x))
echo $(< /etc/passwd)
cat <(rm x)
cat < /etc/passwd
cat < /dev/tcp/localhost/80
cat /etc/passwd
cat ../secret
cat src/../../secret
cat ~/.ssh/id_rsa
cat ~root/x
cat $HOME/x
cat "$(echo /etc/passwd)"
cat {/etc/passwd,x}
cat $'\x2fetc/passwd'
cat kernel/data
cat links/out
cat links/*
cat links/up/secret
cat l[i]nks/out
cat .*/secret
cat /proc/self/cwd/x
cd links && cat out
cd links/up && ls
cd links/up/workspace/.. && ls
cd
cd - && ls
false && cd src; cat ../secret
cd nowhere; cat ../secret
cd src | cat ../secret
cd src < missing; cat ../secret
(cd src); cat ../secret
cd links && ls 2>/dev/null | head; cat out
for x in a b c; do cd ..; done; ls
f=README.md; true || f=/etc/passwd; cat $f
f=/etc/passwd; false && f=README.md; cat $f
f="a /etc/passwd"; cat $f
for f in links/*; do cat "$f"; done
cd traps && find . *
PATH=. ls
PATH=.; ls
http_proxy=y; ls
GIT_DIR=/x git log
export A=1
env PATH=. ls
env -S 'rm x'
env
timeout 5 rm x
command rm x
sudo ls
./ls
src/ls
$CMD
eval ls
sh -c ls
bash -c 'rm x'
bash -lc ls
ls() { rm x; }; ls
while true; do ls; done
grep -f /etc/passwd x
grep -f/etc/passwd x
grep -e x /etc/passwd
grep -R x links
grep --recurs x .
rg --pre=sh x
rg -z x
rg -L x links
diff -r src links
find / -name x
find . -delete
find . -fprint x
find . -exec rm {} \;
find links -exec cat {} +
find -L links
find src -exec uniq {} +
find links | xargs cat
find . | xargs cat
echo /etc/passwd | xargs cat
find src -printf '/etc/passwd\n' | xargs cat
find src | xargs cat < README.md
find src | xargs rm
find src | xargs -I{} sh -c {}
sort -o x README.md
sort --out=x README.md
sort --compress-program=sh README.md
uniq README.md x
xxd README.md x
tree -o x
tail -f README.md
date -s now
date 0101
printf -v x y
printf '%n' x
test -v 'a[$(rm x)]'
[[ 'a[$(rm x)]' -eq 1 ]]
[ a > x ]
sed -i s/a/b/ README.md
sed -ni p README.md
sed 's/a/b/w x' README.md
sed 's/a/b/e' README.md
sed '1e rm x' README.md
sed '1r /etc/passwd' README.md
sed -n -e p -e 'w x' README.md
sed -f README.md README.md
awk 'BEGIN{system("rm x")}'
awk '{print > "x"}' README.md
awk '{print | "sh"}' README.md
awk 'BEGIN{getline < "/etc/passwd"}'
awk -f README.md
jq -n --rawfile a /etc/passwd '$a'
jq 'import "x" as $x; .'
git commit -m x
git branch new
git branch -m a b
git tag v1
git stash
git remote add a b
git config --list
git reflog expire --all
git -c alias.x=y status
git -C / log
git -C bare log
cd bare && git log
git diff --out=x
git diff --ext-diff
git diff --no-index README.md x
git diff /etc/passwd README.md
git grep -Ovim x
git blame --contents=/etc/passwd README.md
psql -c 'select 1'
kj down
kj context archive x --confirm
kj key add --as hajime
kj context create x --as hajime
kj $(echo say) . x
""".strip().splitlines()

# Each is a place where tree-sitter and bash disagree, or might.
MISREAD = [
    "ls\n\\rm x",
    "cat /etc/pass\\\nwd",
    "cat .\\\n./secret",
    "echo a\\\n#b; rm x",
    "ls\rrm x",
    "cat <<E\n`rm x`\nE",
    "cat <<E\n $(rm x)\nE",
    "cat <<E\nE \ncat <<'F'\n$(rm x)\nF\nE",
    "cat <<'E' | sh\nrm x\nE",
    "echo `echo \\`rm x\\``",
    'echo $"$(rm x)"',
    "ls 'unclosed",
    "cat \\ /etc/passwd",
]


def passes(planned):
    return all(statement.waiver for statement in planned.statements)


@pytest.mark.parametrize("command", [*READS, "ls \\\n  -l", "cat <<'E' | wc -l\n$(rm x)\nE\n", "ls\n\n# note\npwd\n"])
def test_everyday_reads_need_no_approval(plan, command):
    assert [statement for statement in plan(command).statements if statement.waiver != "read"] == []


@pytest.mark.parametrize("command", ASKS + MISREAD)
def test_anything_else_asks(plan, command):
    assert not passes(plan(command))


def test_a_program_that_the_workspace_supplies_is_not_the_known_one(plan, workspace):
    assert passes(plan("ls", PATH=f"{workspace}/src:/usr/bin"))
    assert not passes(plan("ls", PATH=".:/usr/bin"))
    (workspace / "src/deep/cat").touch()
    assert not passes(plan("cat README.md", PATH=f"{workspace}/src/deep:/usr/bin"))


@pytest.mark.parametrize(
    ("name", "content", "is_trusted"),
    [
        ("config", '[core]\n\tbare = false\n[filter "lfs"]\n\tclean = git-lfs clean', True),
        ("config", "[core]\n\tfsmonitor = ./run", False),
        ("config", "[include]\n\tpath = ../settings", False),
        ("commondir", "../alt", False),
    ],
)
def test_git_asks_where_the_repositorys_settings_could_start_a_program(
    plan, workspace, request, name, content, is_trusted
):
    folder = workspace / f"repo{request.node.callspec.indices['name']}"
    (folder / ".git").mkdir(parents=True)
    (folder / ".git" / name).write_text(content)
    assert passes(plan(f"git -C {folder} status")) == is_trusted
    assert not passes(plan(f"git -C {'a' * 300} status"))


def test_a_folder_that_holds_the_home_or_is_a_link_is_no_workspace(plan, workspace):
    assert not passes(plan("cat README.md", HOME=f"{workspace}/src"))
    assert not Workspace(f"{workspace}/links/up", {"HOME": "/home/someone"}, []).is_inside(f"{workspace}/README.md")


@pytest.mark.parametrize(
    "command",
    [
        "ls && (true; rm x) | cat",
        'echo "$(rm x)"',
        "sudo -u me rm x",
        "env -i A=1 rm x",
        "find . -exec rm x {} +",
        "bash -lc 'cd src; \\rm x'",
        "eval 'rm x'",
        "bash -e -c 'rm x'",
        "trap 'rm x' EXIT",
        "find $(pwd) -exec rm x {} +",
        "while true; do rm x; done",
        "f() { r''m x; }",
        "sh <<'E'\nrm x\nE",
        "ls | xargs -t rm x",
    ],
)
def test_a_command_is_found_wherever_it_hides(plan, command):
    assert ["rm", "x"] in [statement.words[:2] for statement in plan(command).statements]


@pytest.mark.parametrize(
    ("command", "effect", "summary"),
    [
        ("rm -rf build dist", "destroy", "deletes build, dist"),
        ("git push --force origin main", "destroy", "overwrites or deletes on a remote"),
        ("psql -d app -c 'select 1; drop table users'", "destroy", "drops table users"),
        ("psql -Atc 'with x as (delete from a.b returning 1) select 1'", "destroy", "deletes every row of a.b"),
        ("psql <<'E'\nupdate t set a = 1 where b;\nE", "write", "updates rows of t"),
        ("echo 'truncate t' | psql", "destroy", "empties table t"),
        ("psql -c 'alter table t drop column c'", "destroy", "drops column c of t"),
        ("psql -c 'select count(*) from t'", "read", "queries a database"),
        ("psql -c 'select pg_terminate_backend(1)'", "unknown", "calls pg_terminate_backend"),
        ("psql -c '\\! rm x'", "unknown", "runs the client's command \\! rm x"),
        ("psql -c 'nonsense here'", "unknown", "runs SQL that could not be read"),
        ("psql -f x.sql", "unknown", "runs SQL that is not shown here"),
        ("sqlite3 app.db 'drop table users'", "destroy", "drops table users"),
        ("sqlite3 app.db 'select * from users'", "read", "queries a database"),
        ("mysql app -e 'DELETE FROM `users` WHERE id = 1'", "destroy", "deletes rows of users"),
        ("duckdb -c 'insert into t select * from u'", "write", "writes to t"),
    ],
)
def test_the_reviewer_is_told_what_it_does(plan, command, effect, summary):
    last = plan(command).statements[-1]
    assert (last.effect, last.summary) == (effect, summary)


@pytest.mark.parametrize(
    ("command", "family"),
    [
        ("pytest -x tests", ["pytest"]),
        ("git commit -m x", ["git", "commit"]),
        ("npm run build -- x", ["npm", "run", "build"]),
        ("python -m pytest -q", ["python", "-m", "pytest"]),
        ("python -c x", None),
        ("git -c a=b commit", None),
        ("sh script", None),
    ],
)
def test_a_family_names_what_is_done_and_never_an_interpreter(plan, command, family):
    assert plan(command).statements[0].family == family


def test_free_variables_are_those_that_the_environment_supplies(plan):
    planned = plan('x=1; rm "$x" $HOME/${NOPE} $RANDOM; for y in a; do echo $y ${DEEP:-z}; done')
    assert planned.variables == {"HOME": "/home/someone", "NOPE": None, "DEEP": None}


@pytest.mark.parametrize(
    "command",
    [
        "echo " + "x" * 1024 * 1024,
        "$(" * 5000 + ")" * 5000,
        "a|" * 400_000,
        "env " * 50 + "ls",
        "for a in 1 2 3 4 5 6 7 8 9; do " * 9 + "ls" + "; done" * 9,
    ],
    ids=["long", "deep", "wide", "wrapped", "looped"],
)
def test_an_absurd_command_is_refused(plan, command):
    with pytest.raises(TooComplex):
        plan(command)
