"""Postgres refuses to run as root, so root starts it as someone else."""

import os
import shutil
import subprocess
from pathlib import Path

from kaijutsu.types.errors import KjError

_NOBODY = 65534

# Inside a user namespace root has another number, and the files stay root's own.
_NAMESPACE = ["unshare", "--user", f"--map-user={_NOBODY}"]
# Many containers forbid namespaces. There Postgres really is nobody, and keeps the one capability
# that lets it through root's home to its own programs and data.
_SWITCH = [
    "setpriv",
    f"--reuid={_NOBODY}",
    f"--regid={_NOBODY}",
    "--clear-groups",
    "--securebits=+no_setuid_fixup",
    "--inh-caps=+dac_override",
    "--ambient-caps=+dac_override",
]


def command_prefix(data: Path) -> list[str]:
    """What to put before a Postgres command. The data folder is handed to whoever that command runs as."""
    if os.geteuid() != 0:
        return []
    for prefix, owner in ((_NAMESPACE, 0), (_SWITCH, _NOBODY)):
        program = shutil.which(prefix[0])
        if program and subprocess.run([program, *prefix[1:], "true"], capture_output=True).returncode == 0:
            if data.stat().st_uid != owner:
                for path in (*data.rglob("*"), data):
                    os.lchown(path, owner, owner)
            return [program, *prefix[1:]]
    raise KjError(
        "Postgres cannot run as root, and neither unshare nor setpriv can change user here",
        "run kj as an ordinary user, or set KJ_DATABASE_URL to a Postgres of your own",
    )
