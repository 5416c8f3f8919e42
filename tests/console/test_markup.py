"""Whatever anyone writes is shown, and never obeyed."""

import base64
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import Error, expect

import kaijutsu_api.console
from tests.support.kernel import text

PIXEL = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")

BESIDE = ["", "x", ".", "é", "😀"]
WITHIN = ["a", "a b", "(a)", "a:", "`a`", " a", "😀"]
SAMPLES = [
    "*a* **b** ***c*** _d_ __e__ ~~f~~ snake_case_name 2 * 3 * 4 **bold *and* more** *a **b** c*",
    r"\*not\* `a*b*` `` a`b `` `open &amp; &#65; &#x42; &nope; a<b>c **`code`** (**x**) **f(x)**, *y*.",
    '[a](http://x.test/a_(b) "t") [**b**](<http://x.test/b>) [no link] [a [b] c](http://x.test) <http://x.test/c>',
    "# One\n## Two ##\n#no\n\nUnder\n===\n\nLine\n---\n\n***\n- - -",
    "- a\n- b\n  - c\n    - d\n\n  e\n- f\nlazy\n\n3. g\n4. h\n\ntext\n1984. is prose",
    "1. a\n\n   ```sh\n   ls\n     -l\n   ```\n2. b\n   > q\n\n10) c\n    d",
    "> a\nlazy\n> > b\n>\n> - c\n\n    indented\n\n    more\n\n~~~\n```\n~~~\n````md\n```\nx\n```\n````\n```\nopen",
    "before\n| a | b |\n|:-:|--:|\n| `c` | d \\| e |\n| f |\n\na | b\n--|--\n1 | 2 | 3\n\n| not | one |\n|--|",
    "a\r\nb\r\n\r\n-\tx\r\n\r\n日本語**太字**です",
]
SAMPLES += [
    "\n\n".join(f"a {before}{mark}{inner}{mark}{after} z" for before in BESIDE for inner in WITHIN for after in BESIDE)
    for mark in ("*", "**", "***", "_", "__", "~~")
]
UNSPACED = [
    "**注意\uff1a**¦これは大事です",
    "これは¦**「重要」**¦です。*\uff08备注\uff09*¦如下\uff0c~~旧的。~~¦新的",
    "**결과(요약)**¦입니다",
    "詳細は<https://x.test/a>を参照してください。",
    "见<https://x.test/a?b=c>\uff0c然后**运行**。<https://x.test/>を見て",
    "<https://x.test/wiki/日本> と <https://x.test/b>\uff08英語\uff09",
]
PATHOLOGICAL = [
    "*a ",
    "[",
    "[a](",
    "`` ` ",
    "> ",
    "- ",
    "*a* **",
    "|",
    "http://",
    "http://aあ",
    "<http:",
    "_a ",
    " ",
    "#",
    "-\n",
    "a|\n",
]

# The tags and words of a tree, without what differs by design: our wrappers, and paragraphs within list items.
SHAPE = """(node) => {
  const shape = (n) => n.nodeType === 3 ? n.data : /^(DIV|SPAN)$/.test(n.nodeName) || n.matches("li > p, pre > code")
    ? ` ${[...n.childNodes].map(shape).join("")} ` : `<${n.localName}>${[...n.childNodes].map(shape).join("")}</>`;
  return shape(node).replace(/\\s*(<[a-z0-9/]+>)\\s*/g, "$1").replace(/\\s+/g, " ").trim();
}"""
OURS = f"""async (source) => {{
  const {{ markdown }} = await import("/console/text/markdown.js");
  const {{ h }} = await import("/console/page/dom.js");
  return ({SHAPE})(h("div", markdown(source, (code) => h("pre", code))));
}}"""


@pytest.fixture
def elsewhere():
    """Another origin, which notes whatever is asked of it."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.slow
def test_markup_in_blocks_and_labels_stays_text(kernel, api, visit, elsewhere):
    markup = f'<img src="{elsewhere.url}/a" onerror="window.ran=1"><b id=x>'
    label = markup[:100]
    kernel.create(label)
    drawing = f'<svg xmlns="http://www.w3.org/2000/svg" onload="window.ran=1"><image href="{elsewhere.url}/s"/></svg>'
    put = "select hash from kj.put_object(%s, %s)"
    svg, gif = kernel.value(put, drawing.encode(), "image/svg+xml"), kernel.value(put, PIXEL, "image/gif")
    kernel.run("select kj.create_block(%s, 'a drawing', content_hash => %s)", label, svg)
    kernel.run("select kj.create_block(%s, %s, content_hash => %s)", label, markup, gif)
    for content_type in ("text/html", "image/svg+xml"):
        kernel.run("select kj.create_block(%s, %s, content_type => %s)", label, drawing, content_type)
    kernel.run("select kj.add_task(%s, %s)", label, markup)
    reply = f"""<script>window.ran=1</script> {markup}
![remote]({elsewhere.url}/m) [run](javascript:window.ran=1) [data](data:text/html,x) [here](/v1/me)
```html
{drawing}
```
```abc
X:1
T:{markup}
K:C
"^<script>" CDEF|
```
```abc
K:C
Sorry, I cannot write that.
```"""
    kernel.calling(markup, label).finish_call(text(reply))
    kernel.asking(f"rm '{markup}'", context=label)

    page = visit(screen={"viewport": {"width": 1280, "height": 2000}})

    def is_inert():
        made = page.locator("#x, main script, main image, [onerror], [onload], img:not(.picture img, .brand img)")
        return made.count() == 0 and page.evaluate("window.ran") is None and elsewhere.asked == []

    expect(page.locator(".side h1")).to_have_text(label)
    expect(page.locator(".tail")).to_contain_text("<script>")
    assert is_inert()
    page.keyboard.press("Enter")
    expect(page.locator(".prose > p")).to_contain_text(f"<script>window.ran=1</script> {markup}")
    expect(page.locator("kj-code .keyword").first).to_be_visible()
    expect(page.locator(".staff > svg")).to_contain_text("<img src=")
    expect(page.locator("kj-staff .problem")).to_contain_text("line 2")
    expect(page.locator("p.plain", has_text=drawing)).to_have_count(2)
    expect(page.locator(".picture img")).to_have_js_property("naturalWidth", 1)
    expect(page.get_by_role("link", name="Save image/svg+xml")).to_be_visible()
    expect(page).to_have_title(f"(1) {label} · Kaijutsu")
    links = page.locator(".prose a").evaluate_all("links => links.map(link => link.href)")
    assert links == [f"{elsewhere.url}/a", f"{elsewhere.url}/m"] and is_inert()
    for keys, shown in [("gl", ".ask .source"), ("gf", ".names"), (":context list\n", ".answer")]:
        page.keyboard.type(keys)
        expect(page.locator(shown)).to_contain_text(label)
        assert is_inert()

    # Were the page's own code to slip, the policy would still hold.
    assert page.faults == []
    with pytest.raises(Error, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>'")
    page.evaluate("url => new Promise(done => Object.assign(new Image(), { onerror: done, src: url }))", elsewhere.url)
    assert elsewhere.asked == []
    page.faults.clear()


@pytest.mark.slow
def test_markdown_reads_as_markdown_it_does_and_never_stalls(browser, visit):
    page, plain = visit(name=None), browser.new_page()
    reference = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    for sample in SAMPLES:
        plain.evaluate("html => { document.body.innerHTML = html }", f"<div>{reference.render(sample)}</div>")
        assert page.evaluate(OURS, sample) == plain.locator("div").evaluate(SHAPE), sample
    # CommonMark needs spaces that these languages do not write, so it is given them.
    for sample in UNSPACED:
        spaced = reference.render(sample.replace("¦", " "))
        plain.evaluate("html => { document.body.innerHTML = html }", f"<div>{spaced}</div>")
        bare = re.sub("[¦<>]", "", sample)
        assert page.evaluate(OURS, bare) == plain.locator("div").evaluate(SHAPE), sample
    plain.close()

    # Anything quadratic in these would outlast the test.
    for piece in PATHOLOGICAL:
        assert page.evaluate(OURS, piece * (100_000 // len(piece)) + "x")
    assert "<a>http://x.test/a_b</>." in page.evaluate(OURS, "see http://x.test/a_b.")


def test_no_file_makes_markup_from_a_string_or_names_a_colour_outside_the_theme():
    for path in Path(kaijutsu_api.console.__file__).with_name("static").rglob("*.*"):
        source = path.read_text(errors="replace")
        assert not re.search(r"innerHTML|outerHTML|insertAdjacentHTML|DOMParser|\beval\(", source), path
        if path.suffix == ".css" and path.name != "theme.css":
            assert not re.search(r"#[0-9a-f]{3,8}\b(?![^{}]*\{)|rgb\(|oklch\(|url\(|@import", source), path
