"""Times the console on a context of 10,000 blocks and a project of 100,000 files, in Chromium with no GPU."""

import asyncio
import statistics
import time

from tests.bench.harness import fresh_kernel, report
from tests.support.api import Api
from tests.support.browser import CHROMIUM, DESKTOP, chromium
from tests.support.nowhere import NOWHERE

_BLOCKS = 10_000
_REPLY = """The cache **expires** entries by the `monotonic` clock, so a step in the wall clock loses nothing.

- one point, and [a link](https://example.com)
- another

```python
def get(self, key):
    return self.items[key]  # number %s
```"""
_FILL = """select count(case n % 2
    when 0 then kj.create_block('long', format($1, n), content_type => 'text/markdown')
    else kj.say('long', repeat(md5(n::text) || ' ', 1 + n % 13)) end)
  from generate_series($2::int, $2 + 99) n"""

# From a start on the page's clock: when the newest rows have been painted, and when all blocks are held.
_OPENED = """async (start) => {
  const frame = () => new Promise(requestAnimationFrame);
  const until = async (selector) => {
    while (!document.querySelector(selector)) await frame();
    await frame();
    return performance.now() - start;
  };
  return [await until(".row"), await until(".context[aria-busy=false]")];
}"""
_OPEN = f"() => {{ location.hash = '/context/long'; return ({_OPENED})(performance.now()); }}"
_SCROLL = """async (pixels) => {
  const [scroller, gaps] = [document.querySelector(".scroller"), []];
  let blank = 0;
  for (let n = 0, last = await new Promise(requestAnimationFrame); n < 600; n++) {
    const rows = scroller.querySelector(".slot").getBoundingClientRect();
    blank += rows.top > scroller.getBoundingClientRect().top;
    scroller.scrollTop -= pixels;
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - last);
    last = now;
  }
  return [gaps, blank];
}"""

_FILES, _CONTEXTS, _WRITES = 100_000, 8, 1000
# One command's worth of writes for each context, spread over the last hour.
_WRITE = """with made as (
    insert into kernel.checkpoint (cause, folders, context_id, created_at, closed_at)
    select 'call', array[c.cwd], c.id, now(), now() - $2::int * interval '5 minutes' from kernel.context c
    where c.label = $1 returning id
  )
  insert into kernel.file_change (checkpoint_id, path, after_mode, after_hash, is_unsure)
  select made.id, path, 33188, md5(path), false from made, unnest($3::text[]) path returning 1"""
_DRAWN = """async () => {
  const [start, frame] = [performance.now(), () => new Promise(requestAnimationFrame)];
  location.hash = "/landscape/worker-0";
  while (!document.querySelector(".flag")) await frame();
  await frame();
  return performance.now() - start;
}"""
# The pointer crosses the map for 600 frames, while the lights are read again and again.
_SWEEP = """async () => {
  const [lights, gaps] = [document.querySelector(".lights"), []];
  const { left, top, width, height } = lights.getBoundingClientRect();
  for (let n = 0, last = await new Promise(requestAnimationFrame); n < 600; n++) {
    const at = { clientX: left + (width * n) / 600, clientY: top + (height * (n % 100)) / 100 };
    lights.dispatchEvent(new PointerEvent("pointermove", { ...at, pointerType: "mouse", bubbles: true }));
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - last);
    last = now;
  }
  return gaps;
}"""


def _plant(top):
    """The paths of a tree of thousands of folders, of very unequal sizes."""
    paths = [
        top / f"part{n % 97 % 13}/unit{n % 41}/leaf{n % 1009 % (1 + n % 97 % 23)}/file{n}.py" for n in range(_FILES)
    ]
    for folder in {path.parent for path in paths}:
        folder.mkdir(parents=True)
    for path in paths:
        path.touch()
    return sorted(map(str, paths))


def _landscape(api, page, thread_seconds):
    page.goto(f"{api.url}/#/well")
    drawn = page.evaluate(_DRAWN)
    held = [report("Landscape of 100,000 files: listed and drawn", f"{drawn:.0f} ms", drawn, 5000)]
    client, times = api.http(), []
    for _ in range(7):
        began = time.perf_counter()
        assert len(client.get("/v1/console/landscape/worker-0/touches").json()) == _CONTEXTS * _WRITES
        times.append((time.perf_counter() - began) * 1000)
    heard = statistics.median(times)
    held.append(report("Read 8,000 lit files", f"{heard:.0f} ms", heard, 500))
    # With a turn waiting for a worker, the page reads the lights every two seconds.
    client.post("/v1/kj", json={"argv": ["drive", "worker-0", "--prompt=go"]}).raise_for_status()
    began = thread_seconds()
    gaps = page.evaluate(_SWEEP)
    own = (thread_seconds() - began) / len(gaps) * 1000
    late = sum(gap > 25 for gap in gaps) / len(gaps) * 100
    figure = f"{statistics.median(gaps):.1f} ms / {late:.1f}% / {own:.1f} ms"
    return [*held, report("Point as it is relit: median / late / the page's thread", figure, late, 5)]


def _browse(home):
    with Api(home) as api, chromium() as browser:
        page = browser.new_context(**DESKTOP).new_page()
        page.goto(api.login_link())
        within, loads = [], []
        for _ in range(7):
            page.goto(f"{api.url}/#/well")
            page.wait_for_selector(".tail p")
            within.append(page.evaluate(_OPEN))
            page.reload(wait_until="commit")
            loads.append(page.evaluate(_OPENED, 0))
        held = []
        for how, times in (("from the well", within), ("with the page's load", loads)):
            shown, whole = map(statistics.median, zip(*times, strict=True))
            figure = f"{shown:.0f} / {whole:.0f} ms"
            held.append(report(f"Open 10,000 blocks {how}: shown / all held", figure, whole, 1000))
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def thread_seconds():
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

        blanks = 0
        for pixels in (50, 300):
            began = thread_seconds()
            gaps, blank = page.evaluate(_SCROLL, pixels)
            blanks += blank
            late = sum(gap > 25 for gap in gaps) / len(gaps) * 100
            own = (thread_seconds() - began) / len(gaps) * 1000
            figure = f"{statistics.median(gaps):.1f} ms / {late:.1f}% / {own:.1f} ms"
            # The faster is 22 screens a second, which only has to leave no gap.
            most_late = 5 if pixels == 50 else 100
            held.append(
                report(f"Scroll {pixels} px a frame: median / late / the page's thread", figure, late, most_late)
            )
        held.append(report("Frames that showed a gap", str(blanks), blanks, 0))
        return all([*held, *_landscape(api, page, thread_seconds)])


async def measure():
    if not CHROMIUM:
        return report("The console needs Debian's chromium", "not run", 1, 0)
    async with fresh_kernel() as (home, db):
        project = home.path.parent / "project"
        paths = await asyncio.to_thread(_plant, project)
        await db.values("select kj.set_backend('idle', 'anthropic', $1)", NOWHERE)
        for n in range(_CONTEXTS):
            await db.values("select kj.create_context($1, model => 'idle/any', cwd => $2)", f"worker-{n}", str(project))
            await db.values(_WRITE, f"worker-{n}", n, paths[n * 11_000 :: 9][:_WRITES])
        # Last, so that it is the one that the well previews.
        await db.values("select kj.create_context('long')")
        for start in range(0, _BLOCKS, 100):
            await db.values(_FILL, _REPLY, start)
        return await asyncio.to_thread(_browse, home)
