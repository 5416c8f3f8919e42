import os
import re
import shutil
from collections.abc import Sequence
from typing import Annotated, NoReturn

from kaijutsu.cluster.binaries import major_version, postgres_bin
from kaijutsu.kernel.database import for_libpq
from kaijutsu.types.errors import UsageError
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Side, verb


@verb("psql", Effect.WRITE, side=Side.CALLER)
async def psql(
    caller: Caller, arguments: Annotated[Sequence[str], Arg("passed on to psql", "ARGUMENT", takes_rest=True)] = ()
) -> NoReturn:
    r"""Open psql on the kernel's database.

    `\df+ kj.*` and `\dv+ kj.*` describe the API. For example:

      kj psql -c "select label, turn_state from kj.contexts"
    """
    if caller.wants_json:
        raise UsageError("psql prints its own output", "for JSON, use `kj psql -Atc 'select json_agg(...) ...'`")
    home, environ = caller.home, dict(caller.environ)
    if home.external_url is None:
        await caller.db()
    program = (home.external_url and shutil.which("psql")) or str(await postgres_bin(major_version(home)) / "psql")
    url, password = for_libpq(home.database_url)
    if context := environ.get("KJ_CONTEXT"):
        escaped = re.sub(r"([\s\\])", r"\\\1", context)
        environ["PGOPTIONS"] = f"{environ.get('PGOPTIONS', '')} -c kj.context={escaped}"
    os.execve(program, [program, "--dbname", url, *arguments], environ | password)
