"""Confines a command to its workspace: bubblewrap on Linux, and sandbox-exec on macOS, which is untested."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import kaijutsu
from kaijutsu.host.environment import system_program
from kaijutsu.host.workspace import is_fit, within
from kaijutsu.types.errors import KjError

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store")
_ISOLATE = ("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--die-with-parent")
# Toolchains keep registry logins beside their programs.
_TOOLCHAIN_SECRETS = ("credentials", "credentials.toml", ".npmrc", "etc/npmrc")

_proven: set[str] = set()


def require_confinement(cwd: str, environment: Mapping[str, str]) -> str:
    """The program that confines, once it has been seen to work. Nothing is ever run bare in its place."""
    if within(_home(environment), os.path.realpath(cwd)):
        raise KjError(f"the sandbox cannot hide a home that is inside its folder {cwd}", "work in a project's folder")
    if os.path.realpath(cwd) != os.path.normpath(cwd):
        raise KjError(f"the folder {cwd} leads through a symlink", "name its real path with `kj context set --cwd`")
    name = "sandbox-exec" if sys.platform == "darwin" else "bwrap"
    program = system_program(name)
    if program is None:
        raise KjError(f"the sandbox needs {name}, which is not installed", "install bubblewrap, or leave out --sandbox")
    if program not in _proven:
        probe = (
            ["-p", "(version 1)(allow default)"]
            if name != "bwrap"
            else [*_ISOLATE, "--ro-bind", "/", "/", "--proc", "/proc"]
        )
        done = subprocess.run([program, *probe, "/bin/sh", "-c", ":"], capture_output=True, text=True, errors="replace")
        if done.returncode != 0:
            raise KjError(
                f"the sandbox does not work here: {done.stderr.strip()}",
                "allow unprivileged user namespaces and use bubblewrap 0.8 or newer, or leave out --sandbox",
            )
        _proven.add(program)
    return program


def command_prefix(
    cwd: str, environment: Mapping[str, str], hidden: Sequence[str], folders: Mapping[str, bool]
) -> list[str]:
    program = require_confinement(cwd, environment)
    workspace = os.path.realpath(cwd)
    mounted = {workspace: True} | {path: mode for path, mode in folders.items() if is_fit(path, environment)}
    shown = [path for path in _toolchains(environment, workspace) if not within(os.path.realpath(path), workspace)]
    secret = [*hidden, *(f"{prefix}/{name}" for prefix in shown for name in _TOOLCHAIN_SECRETS)]
    secret = [
        os.path.realpath(path)
        for path in secret
        if Path(path).exists() and not within(workspace, os.path.realpath(path))
    ]
    # Git would later run what is written there, outside the sandbox.
    stores = [Path(folder, ".git") for folder in mounted]
    frozen = [str(store) for store in stores if store.exists() and not store.is_symlink()]
    if sys.platform == "darwin":
        return [program, "-p", _seatbelt(mounted, shown, secret, frozen, environment)]

    arguments = [program, *_ISOLATE, "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for path in _SYSTEM:
        arguments += (
            ["--symlink", str(Path(path).readlink()), path]
            if Path(path).is_symlink()
            else ["--ro-bind-try", path, path]
        )
    if _home(environment) != "/":
        arguments += ["--tmpfs", _home(environment)]
    for path in [*shown, *_repository_above(workspace)]:
        arguments += ["--ro-bind-try", path, path]
    # Outer folders first, so that the innermost decides.
    for path, is_writable in sorted(mounted.items()):
        arguments += ["--bind-try" if is_writable else "--ro-bind-try", path, path]
    for path in frozen:
        arguments += ["--ro-bind", path, path]
    for path in secret:
        if any(within(path, folder) for folder in (*mounted, *shown, *_SYSTEM)):
            arguments += ["--tmpfs", path] if Path(path).is_dir() else ["--ro-bind", "/dev/null", path]
    return [*arguments, "--setenv", "TMPDIR", "/tmp", "--unsetenv", "SSH_AUTH_SOCK", "--chdir", workspace, "--"]


def _repository_above(workspace: str) -> list[str]:
    """A fork's worktree keeps its history in the repository that holds it. What its .git file says is not believed."""
    above = Path(workspace).parents
    is_worktree = "/.kj/worktrees/" in workspace and Path(workspace, ".git").is_file()
    stores = [folder / ".git" for folder in above if is_worktree and (folder / ".git").is_dir()]
    return [str(store) for store in stores[:1] if not store.is_symlink()]


def _home(environment: Mapping[str, str]) -> str:
    return os.path.realpath(environment.get("HOME") or "/")


def _toolchains(environment: Mapping[str, str], workspace: str) -> list[str]:
    """Each folder on PATH with the installation around it, and what `kj` itself runs from."""
    home = _home(environment)
    found = {sys.prefix, sys.base_prefix, str(Path(kaijutsu.__file__).parent)}
    for folder in map(Path, environment.get("PATH", "").split(os.pathsep)):
        if not folder.is_absolute() or not os.access(f"{folder}/.", os.R_OK) or _is_system(str(folder)):
            continue
        # Path.is_file would raise for a link into a folder that is closed to this user.
        targets = [path.resolve() for path in folder.iterdir() if path.is_symlink() and os.path.isfile(path)]  # noqa: PTH113
        if within(str(folder), workspace):
            # Confined commands can write here, so only a virtualenv's link to its interpreter is believed.
            targets = [target for target in targets if target.name.startswith("python")]
        else:
            found.add(str(folder))
            targets.append(folder / "itself")
        found |= {str(up) for t in targets if t.parent.name in ("bin", "sbin", "shims") for up in t.parents[:2]}
        found |= {f"{home}/.rustup"} if (folder / "rustup").exists() else set()
        found |= {f"{home}/.local/lib"} if str(folder) == f"{home}/.local/bin" else set()
    # These hold far more than a toolchain.
    too_wide = [f"{home}/.local/share", f"{home}/.config", "/tmp", "/var", "/run", "/srv", "/mnt"]
    narrow = {p for p in found if not _is_system(p) and not any(within(wide, os.path.realpath(p)) for wide in too_wide)}
    return sorted(path for path in narrow if not any(within(path, other) for other in narrow - {path}))


def _is_system(path: str) -> bool:
    return any(within(path, system) for system in _SYSTEM)


def _seatbelt(
    mounted: dict[str, bool], shown: list[str], secret: list[str], frozen: list[str], environment: Mapping[str, str]
) -> str:
    def paths(listed: Sequence[str]) -> str:
        quoted = (os.path.realpath(path).replace("\\", "\\\\").replace('"', '\\"') for path in listed)
        return " ".join(f'(subpath "{path}")' for path in quoted) or '(literal "/nonexistent")'

    own_socket = [str(Path(environment["KJ_SOCKET"]).parent)] if "KJ_SOCKET" in environment else []
    # The last rule that matches holds.
    return f"""(version 1) (allow default) (deny network*) (deny appleevent-send) (deny lsopen) (deny file-write*)
        (allow network-outbound {paths(own_socket)})
        (deny file-read-data {paths([_home(environment)])})
        (allow file-read-data {paths([*mounted, *shown])})
        (allow file-write* {paths([*filter(mounted.get, mounted), "/dev", environment.get("TMPDIR", "/tmp")])})
        (deny file-write* {paths([*frozen, *(path for path in mounted if not mounted[path])])})
        (deny file-read-data file-write* {paths(secret)})"""
