"""Confines a command to its workspace: bubblewrap on Linux, and sandbox-exec on macOS, which is untested."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import kaijutsu
from kaijutsu.host.environment import CERTIFICATES, library_folders, system_program
from kaijutsu.host.workspace import is_fit, within
from kaijutsu.types.errors import KjError

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store")
_ISOLATE = ("--unshare-all", "--unshare-user", "--cap-drop", "ALL")
_PROC = ("--proc", "/proc")
# Tried in order. A container may let nothing mount a /proc, or write the limit on namespaces there.
# The container's own is never shown, since it lists processes outside.
_EXTRAS = (("--disable-userns", *_PROC), ("--disable-userns",), _PROC, ())
_APPARMOR = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_APPARMOR_CURE = (
    "AppArmor holds bubblewrap back, as on Ubuntu 24.04; load its profile with `sudo apt install apparmor-profiles && "
    "sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
    "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`"
)
# Toolchains keep registry logins beside their programs.
_TOOLCHAIN_SECRETS = ("credentials", "credentials.toml", ".npmrc", "etc/npmrc")

# By program, the extras with which it has been seen to work.
_proven: dict[str, tuple[str, ...]] = {}


class View(NamedTuple):
    """What a sandbox shows of the machine."""

    program: str
    workspace: str
    # Each with whether it is writable.
    mounted: dict[str, bool]
    toolchains: list[str]
    secret: list[str]

    @property
    def visible(self) -> list[str]:
        return [*self.mounted, *self.toolchains, *_SYSTEM]


def require_confinement(cwd: str, environment: Mapping[str, str]) -> str:
    """The program that confines, once it has been seen to work. Nothing is ever run bare in its place."""
    if within(_home(environment), os.path.realpath(cwd)):
        raise KjError(f"the sandbox cannot hide a home that is inside its folder {cwd}", "work in a project's folder")
    # It holds the socket of every command's `kj`.
    if os.path.realpath(cwd) == os.path.realpath("/tmp"):
        raise KjError("the sandbox has a /tmp of its own, so that cannot be its folder", "work in a project's folder")
    if os.path.realpath(cwd) != os.path.normpath(cwd):
        raise KjError(f"the folder {cwd} leads through a symlink", "name its real path with `kj context set --cwd`")
    return proven_program()


def proven_program() -> str:
    name = "sandbox-exec" if sys.platform == "darwin" else "bwrap"
    program = system_program(name)
    if program is None:
        raise KjError(f"the sandbox needs {name}, which is not installed", "install bubblewrap, or use --no-sandbox")
    if program not in _proven:
        _proven[program] = _prove(program)
    return program


def has_proc(program: str) -> bool:
    return sys.platform == "darwin" or "--proc" in _proven[program]


def _prove(program: str) -> tuple[str, ...]:
    problems = []
    for extras in [()] if sys.platform == "darwin" else _EXTRAS:
        probe = ["-p", "(version 1)(allow default)"] if sys.platform == "darwin" else [*_ISOLATE, "--ro-bind", "/", "/"]
        command = [program, *probe, *extras, "/bin/sh", "-c", ":"]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode == 0:
            return extras
        problems.append(done.stderr.strip())
        if "Unknown option" in done.stderr:
            break
    is_held_back = _APPARMOR.exists() and _APPARMOR.read_text().strip() == "1"
    cure = _APPARMOR_CURE if is_held_back else "allow unprivileged user namespaces and use bubblewrap 0.8 or newer"
    raise KjError(f"the sandbox does not work here: {problems[-1]}", f"{cure}, or use --no-sandbox")


def mounted_folders(cwd: str, environment: Mapping[str, str], folders: Mapping[str, bool]) -> dict[str, bool]:
    return {os.path.realpath(cwd): True} | {
        path: mode for path, mode in folders.items() if is_fit(path, environment) and path != "/tmp"
    }


def view_of(cwd: str, environment: Mapping[str, str], hidden: Sequence[str], folders: Mapping[str, bool]) -> View:
    program = require_confinement(cwd, environment)
    workspace = os.path.realpath(cwd)
    shown = [path for path in _toolchains(environment, workspace) if not within(os.path.realpath(path), workspace)]
    secret = [*hidden, *(f"{prefix}/{name}" for prefix in shown for name in _TOOLCHAIN_SECRETS)]
    secret = [
        os.path.realpath(path)
        for path in secret
        if Path(path).exists() and not within(workspace, os.path.realpath(path))
    ]
    certificates = {environment.get(name, "") for name in CERTIFICATES}
    shown += [
        path for path in certificates if Path(path).is_absolute() and Path(path).is_file() and not _is_system(path)
    ]
    return View(program, workspace, mounted_folders(cwd, environment, folders), shown, secret)


def command_prefix(
    cwd: str,
    environment: Mapping[str, str],
    hidden: Sequence[str],
    folders: Mapping[str, bool],
    proxy_port: int | None = None,
    scratch: str | None = None,
) -> list[str]:
    """A sandbox that ends with its one command, and in which git is read-only. The last two are for macOS."""
    view = view_of(cwd, environment, hidden, folders)
    # Git would later run what is written there, outside the sandbox.
    stores = [Path(folder, ".git") for folder in view.mounted]
    frozen = [str(store) for store in stores if store.exists() and not store.is_symlink()]
    if sys.platform == "darwin":
        return [view.program, "-p", _seatbelt(view, frozen, environment, proxy_port, scratch)]
    own = [("--tmpfs", path) for path in ("/tmp", _home(environment)) if path != "/"]
    git = [("--ro-bind", path, path) for path in (*_repository_above(view.workspace), *frozen)]
    # A proxy's address may hold its password.
    unset = ["SSH_AUTH_SOCK", *(name for name in environment if name.lower().endswith("_proxy"))]
    ending = ["--setenv", "TMPDIR", "/tmp", "--chdir", view.workspace]
    ending += [word for name in unset for word in ("--unsetenv", name)]
    return [*_bubblewrap(view, own, git), "--die-with-parent", *ending, "--"]


def lasting_prefix(
    view: View, environment: Mapping[str, str], scratch: Path, git: Sequence[tuple[str, ...]], memory_mib: int
) -> list[str]:
    """Its command is the first process there. `scratch` holds its tmp and home."""
    own: list[tuple[str, ...]] = [("--size", str(memory_mib << 19), "--tmpfs", "/dev/shm")]
    own += [("--bind", str(scratch / "tmp"), "/tmp"), ("--bind", str(scratch / "tmp"), "/var/tmp")]
    own += [("--bind", str(scratch / "home"), home) for home in {_home(environment), environment["HOME"]} - {"/"}]
    # A write there would seem to work, and would take memory that nothing counts.
    return [*_bubblewrap(view, own, git), "--remount-ro", "/", "--remount-ro", "/dev", "--as-pid-1", "--"]


def _bubblewrap(view: View, own: Sequence[tuple[str, ...]], git: Sequence[tuple[str, ...]]) -> list[str]:
    mounts: list[tuple[str, ...]] = [
        ("--symlink", str(Path(path).readlink()), path) if Path(path).is_symlink() else ("--ro-bind-try", path, path)
        for path in _SYSTEM
    ]
    mounts += [*own, *(("--ro-bind-try", path, path) for path in view.toolchains)]
    folders = [("--bind-try" if is_writable else "--ro-bind-try", p, p) for p, is_writable in view.mounted.items()]
    # What git needs must not open up a folder that is read-only.
    closed = [path for path, is_writable in view.mounted.items() if not is_writable]
    needed = [m for m in git if m[:2] != ("--bind", m[2]) or not any(within(m[2], path) for path in closed)]
    # Outer folders first, so that the innermost decides.
    mounts += sorted([*folders, *needed], key=lambda mount: Path(mount[2]).parts)
    for path in view.secret:
        if any(within(path, folder) for folder in view.visible):
            mounts.append(
                ("--tmpfs", path, "--remount-ro", path) if Path(path).is_dir() else ("--ro-bind", "/dev/null", path)
            )
    return [view.program, *_ISOLATE, *_proven[view.program], "--dev", "/dev", *(word for m in mounts for word in m)]


def _repository_above(workspace: str) -> list[str]:
    """A fork's worktree keeps its history in the repository that holds it. What its .git file says is not believed."""
    above = Path(workspace).parents
    is_worktree = "/.kj/worktrees/" in workspace and Path(workspace, ".git").is_file()
    stores = [folder / ".git" for folder in above if is_worktree and (folder / ".git").is_dir()]
    return [str(store) for store in stores[:1] if not store.is_symlink()]


def _home(environment: Mapping[str, str]) -> str:
    return os.path.realpath(environment.get("HOME") or "/")


def _toolchains(environment: Mapping[str, str], workspace: str) -> list[str]:
    """Each folder on PATH with the installation around it, the folders of libraries, and what `kj` itself runs from."""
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
    found |= {
        folder
        for folder in map(os.path.normpath, library_folders(environment))
        if not within(folder, workspace) and os.access(f"{folder}/.", os.R_OK)
    }
    # These hold far more than a toolchain.
    too_wide = [f"{home}/.local/share", f"{home}/.config", "/tmp", "/var", "/run", "/srv", "/mnt"]
    narrow = {p for p in found if not _is_system(p) and not any(within(wide, os.path.realpath(p)) for wide in too_wide)}
    return sorted(path for path in narrow if not any(within(path, other) for other in narrow - {path}))


def _is_system(path: str) -> bool:
    return any(within(path, system) for system in _SYSTEM)


def _seatbelt(
    view: View, frozen: list[str], environment: Mapping[str, str], proxy_port: int | None, scratch: str | None
) -> str:
    def paths(listed: Sequence[str]) -> str:
        quoted = (os.path.realpath(path).replace("\\", "\\\\").replace('"', '\\"') for path in listed)
        return " ".join(f'(subpath "{path}")' for path in quoted) or '(literal "/nonexistent")'

    mounted, own = view.mounted, [scratch] if scratch else []
    own_socket = [str(Path(environment["KJ_SOCKET"]).parent)] if "KJ_SOCKET" in environment else []
    # A server may listen, but the loopback is the machine's, so even that is reached only through the proxy.
    network = f"""(allow network-outbound (remote ip "localhost:{proxy_port}"))
        (allow network-bind network-inbound (local ip "localhost:*"))"""
    # The last rule that matches holds.
    return f"""(version 1) (allow default) (deny network*) (deny appleevent-send) (deny lsopen) (deny file-write*)
        (allow network-outbound {paths(own_socket)}) {network if proxy_port else ""}
        (deny file-read-data {paths([_home(environment)])})
        (allow file-read-data {paths([*mounted, *view.toolchains])})
        (allow file-write* {paths([*filter(mounted.get, mounted), "/dev", environment.get("TMPDIR", "/tmp")])})
        (deny file-write* {paths([*frozen, *(path for path in mounted if not mounted[path])])})
        (deny file-read-data file-write* {paths(view.secret)})
        (allow file-read-data file-write* {paths(own)})"""
