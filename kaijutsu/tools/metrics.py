"""Keeps the metrics that any command prints."""

from msgspec.structs import replace

from kaijutsu.host.meter import Meter
from kaijutsu.kernel import metrics
from kaijutsu.tools.tool import Begin, Result, Run, Site
from kaijutsu.types.work import RunStep


async def around(run: Run, step: RunStep, site: Site, begin: Begin) -> Result:
    meter = Meter(lambda points: metrics.measure_action(site.db, step.ask, points), site.detach)
    site = replace(site, listeners=(*site.listeners, meter.hear), job_endings=(*site.job_endings, meter.finish))
    result = await run(step, site, begin)
    if step.options.get("background"):
        return result
    await meter.finish()
    if meter.problem:
        result = replace(result, output=f"{result.output}\n[Some metrics were not kept: {meter.problem}]")
    return replace(result, detail=result.detail | {"metrics": meter.count}) if meter.count else result
