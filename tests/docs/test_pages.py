"""What the pages name in passing must exist too."""

import re

from kaijutsu.cli.main import NOUNS
from kaijutsu.kernel.release import SHIPPED, function_files, migrations
from kaijutsu.verbs.parse import arg_of, flag_of, verbs_of
from tests.support.pages import PAGES, examples, tokens


def inline(page, kind):
    return [child for token in tokens(page) for child in token.children or [] if child.type == kind]


def links(page):
    targets = [link.attrs["href"] for link in inline(page, "link_open")] + [
        i.attrs["src"] for i in inline(page, "image")
    ]
    return [target for target in targets if "://" not in target]


def anchors(page):
    found = tokens(page)
    headings = [found[n + 1].content for n, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def spans(pattern):
    found = [(page, code.content) for page in PAGES for code in inline(page, "code_inline")]
    matching = [(page, span) for page, span in found if re.match(pattern, span)]
    assert matching
    return matching


def test_every_link_leads_somewhere():
    dead = []
    for page in PAGES:
        for link in links(page):
            path, _, anchor = link.partition("#")
            target = ((SHIPPED / page).parent / path).resolve() if path else SHIPPED / page
            if not target.exists() or (anchor and anchor not in anchors(str(target.relative_to(SHIPPED)))):
                dead.append((page, link))
    assert dead == []


def test_the_readme_lists_every_page():
    assert {*PAGES} - {*links("README.md")} == {"README.md"}


def test_every_verb_and_flag_in_the_prose_exists():
    def exists(span):
        words = span.partition(" -- ")[0].split()[1:]
        verbs = verbs_of(NOUNS, words[0]) if words[0] in NOUNS else []
        named = [verb for verb in verbs if words[: len(verb.name.split())] == verb.name.split()]
        if not named:
            return any(verb.name.split()[: len(words)] == words for verb in verbs)
        verb = max(named, key=lambda verb: len(verb.name))
        flags = {"--json", "--confirm", "--preset", "--help", *map(flag_of, verb.parameters)}
        passes_them_on = any(arg_of(parameter).takes_rest for parameter in verb.parameters)
        return passes_them_on or all(word in flags for word in words if word.startswith("--"))

    assert [(page, span) for page, span in spans(r"kj (?!help)[a-z]") if not exists(span)] == []


def test_every_file_and_make_target_in_the_prose_exists():
    paths = spans(r"(kaijutsu|db|api(?!/test)|audio|tests|deploy|\.ci)/[\w/.]*$")
    assert [(page, path) for page, path in paths if not (SHIPPED / path).exists()] == []
    tests = [span for _, span in spans(r"\w+/test_\w+\.py$")]
    assert [test for test in tests if not (SHIPPED / "tests" / test).exists()] == []
    targets = re.findall(r"^([a-z-]+):", (SHIPPED / "Makefile").read_text(), re.M)
    typed = [(page, example.text) for page in PAGES for example in examples(page) if example.text.startswith("make ")]
    assert [(page, span) for page, span in spans(r"make [a-z]") + typed if span.split()[1] not in targets] == []


def test_every_sql_name_in_the_prose_exists():
    source = "".join(path.read_text() for path in [*function_files(), *migrations().values()])
    names = {*re.findall(r"\b(?:kj|kernel)\.\w+", source)}
    used = [(page, re.match(r"\w+\.[\w*]+", span)[0]) for page, span in spans(r"(kj|kernel)\.(?!log$)\w")]
    assert [(page, name) for page, name in used if "*" not in name and name not in names] == []
