"""`kj up --service`, `kj down --service`, and the `kj up --managed` that the service runs."""

import asyncio
import signal
import sys
import time
from contextlib import suppress

import msgspec

from kaijutsu.cli import launch
from kaijutsu.cluster import control
from kaijutsu.cluster.address import Address
from kaijutsu.cluster.control import Settings
from kaijutsu.cluster.home import Home, locked
from kaijutsu.cluster.user_service import Service, service_of
from kaijutsu.kernel import backends
from kaijutsu.kernel.database import without_password
from kaijutsu.types.errors import KjError
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.first_run import offer_keys

# What the service keeps of the shell that installed it. None of them is a secret.
_KEPT = ("PATH", "LANG", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "KJ_DATABASE_URL", "PGPASSFILE", "SSL_CERT_FILE")
_PATIENCE_SECONDS = 90


async def install(caller: Caller, asked: Settings | None) -> None:
    """With no settings, the service takes those of the kernel that is running."""
    home = caller.home
    if home.external_url and home.external_url != without_password(home.external_url):
        raise KjError("KJ_DATABASE_URL holds a password, which a service's file would show", "move it to ~/.pgpass")
    service = service_of(home, caller.environ)
    was_running = await control.greet(home) is not None
    # A start from here first, so that a download or a port in use is seen in the terminal and not in a journal.
    await launch.bring_up(caller, asked)
    try:
        settings = await _pinned(home, asked)
        variables = {name: caller.environ[name] for name in _KEPT if caller.environ.get(name)}
        command = [sys.executable, "-P", "-m", "kaijutsu.cli", "up", "--managed", *flags_of(settings)]
        _enable(service, service.definition(command, variables | {"KJ_HOME": str(home.path)}))
    except (KjError, OSError):
        if not was_running:
            await launch.bring_down(home)
        raise
    service.stop()
    await launch.bring_down(home)
    service.start()
    await _await_kernel(home, service)
    caller.notify(f"Installed {service.path}; `kj down --service` removes it.")
    if caveat := service.outlive_logins():
        caller.notify(caveat)
    await offer_keys(caller)
    await _warn_of_keys(caller)


async def _pinned(home: Home, asked: Settings | None) -> Settings:
    """A link in a notice, or a console on a home screen, would not follow the API to another port."""
    running = await control.greet(home)
    if running is None:
        raise KjError("the kernel stopped as it was being installed", f"see {home.kernel_log}")
    wanted = asked or running.settings
    if wanted.any_port and running.settings.port:
        return msgspec.structs.replace(wanted, port=running.settings.port)
    if wanted.port is None or wanted.port == running.settings.port:
        return wanted
    with launch.listen(wanted) as free:
        return msgspec.structs.replace(wanted, port=free.getsockname()[1])


def flags_of(settings: Settings) -> list[str]:
    address = settings.address
    given = {"workers": settings.workers, "lease": settings.lease, "port": settings.port}
    flags = [f"--{name}={value:g}" for name, value in given.items() if value is not None]
    if settings.port is None:
        return [*flags, "--no-api"]
    for name in ("listen", "name", "tls_cert", "tls_key", "proxy"):
        if (value := getattr(address, name)) != getattr(Address(), name):
            flags.append(f"--{name.replace('_', '-')}={value}")
    return flags + [f"--proxy-from={network}" for network in address.proxy_from]


def _enable(service: Service, definition: bytes) -> None:
    before = service.path.read_bytes() if service.path.exists() else None
    service.path.parent.mkdir(parents=True, exist_ok=True)
    service.path.write_bytes(definition)
    # launchd refuses a file that others may write to.
    service.path.chmod(0o644)
    try:
        service.enable()
    except KjError:
        if before is None:
            service.path.unlink()
        else:
            service.path.write_bytes(before)
        raise


async def _await_kernel(home: Home, service: Service) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not await control.greet(home):
        if time.monotonic() > deadline:
            raise KjError(f"{service.path} is installed, but its kernel has not started", f"see {service.log}")
        await asyncio.sleep(0.1)
    # The service holds this until its workers are ready.
    with locked(home.run / "start.lock"):
        pass


async def _warn_of_keys(caller: Caller) -> None:
    for backend in await backends.every(await caller.db()):
        if backend.api_key_env:
            caller.notify(
                f"After a reboot, backend {backend.name} has no {backend.api_key_env} until you run `kj up` in a "
                "shell that has it. For work that starts by itself, use --api-key-file in `kj backend set`."
            )


def remove(caller: Caller) -> None:
    service = service_of(caller.home, caller.environ)
    if not service.path.exists():
        raise KjError(f"there is no service at {service.path}", "`kj down` stops a kernel that is not one")
    service.stop()
    service.disable()
    service.path.unlink()
    caller.notify(f"Removed {service.path}.")


async def stand_by(home: Home) -> None:
    """Until a signal or `kj down` ends the kernel. If it dies instead, this fails, and so the service is restarted."""
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    has_died = False
    while not stop.is_set() and not has_died:
        with suppress(TimeoutError):
            await asyncio.wait_for(stop.wait(), 1)
        if not home.run.exists():
            return
        if control.supervisor_pid(home) is None:
            # A newer kj may be replacing the supervisor, and holds this meanwhile.
            with locked(home.run / "start.lock"):
                if control.supervisor_pid(home) is None and not (has_died := control.has_died(home)):
                    break
    await launch.bring_down(home)
    if has_died:
        raise KjError("the supervisor died", f"see {home.kernel_log}")
