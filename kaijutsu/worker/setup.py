"""Sets a new context up from the rc files of its type."""

from pathlib import Path

from kaijutsu.kernel.release import SHIPPED
from kaijutsu.kernel.work import Holder
from kaijutsu.types.work import SetupBlock, SetupJob


async def set_up(holder: Holder, job: SetupJob) -> None:
    files: list[Path] = sorted((SHIPPED / "rc" / job.type / job.step).glob("S*.md"))
    await holder.finish_setup([SetupBlock("instruction", file.read_text().strip(), file.name) for file in files])
