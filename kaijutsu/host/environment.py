"""What a command inherits. Naming what passes, not what is held back, keeps out keys under any name."""

import os
import re
import shutil
from collections.abc import Mapping
from functools import lru_cache

from kaijutsu.cluster import variables
from kaijutsu.cluster.home import Home
from kaijutsu.types.plans import SECRETS

LIBRARIES = "LD_LIBRARY_PATH"
SYSTEM_PATH = ("/usr/bin", "/bin", "/usr/local/bin")
CERTIFICATES = (
    *("CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "PIP_CERT", "REQUESTS_CA_BUNDLE"),
    *("SSL_CERT_DIR", "SSL_CERT_FILE"),
)

_FROM_WORKER = {
    *("HOME", "LANG", "LANGUAGE", "LOGNAME", "SHELL", "SSH_AUTH_SOCK", "TMPDIR", "TZ", "USER"),
    *("LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_NUMERIC", "LC_TIME"),
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR", "XDG_STATE_HOME"),
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"),
    *CERTIFICATES,
}
# These are stored with a context, so none may be a URL, which could hold a password.
_TOOLCHAIN = {
    *("PATH", "VIRTUAL_ENV", "PYTHONPATH", "PYENV_ROOT", "PYENV_VERSION", "CONDA_PREFIX", "CONDA_DEFAULT_ENV"),
    *("NODE_PATH", "NVM_BIN", "NVM_DIR", "VOLTA_HOME", "PNPM_HOME", "BUN_INSTALL", "ASDF_DIR", "ASDF_DATA_DIR"),
    *("CARGO_HOME", "CARGO_TARGET_DIR", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "GOPATH", "GOROOT", "GOBIN", "GOFLAGS"),
    *("JAVA_HOME", "GRADLE_USER_HOME", "ANDROID_HOME", "DOTNET_ROOT", "GEM_HOME", "GEM_PATH", "RBENV_VERSION"),
    *("CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CPATH", "LIBRARY_PATH", "PKG_CONFIG_PATH", "SDKROOT"),
}
# Stored too. They choose a cluster, an account or a device, and at most name the file that holds its secret.
CHOICES = {
    *("KUBECONFIG", "DOCKER_CONFIG", "DOCKER_CONTEXT", "DOCKER_HOST", "COMPOSE_FILE", "COMPOSE_PROJECT_NAME"),
    *("AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"),
    *("CLOUDSDK_CONFIG", "CLOUDSDK_ACTIVE_CONFIG_NAME", "CLOUDSDK_CORE_PROJECT", "GOOGLE_CLOUD_PROJECT"),
    *("GOOGLE_APPLICATION_CREDENTIALS", "AZURE_CONFIG_DIR", "TF_WORKSPACE"),
    *("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_HOME", "CUDA_PATH", "HIP_VISIBLE_DEVICES", "ROCM_PATH"),
    *("ROCR_VISIBLE_DEVICES", "OMP_NUM_THREADS", "CMAKE_PREFIX_PATH", "UV_PYTHON", "KJ_VOICE", LIBRARIES),
}
_STORED = _TOOLCHAIN | CHOICES
_LOGIN = re.compile(
    r"://[^/@\s]*:[^@\s]*@|https?://[^/@\s]+@|\A[^:/@\s]+:[^/@\s]+@"
    r"|(?i:password|passwd|pwd|token|secret|(api|access|account|secret)[_-]?key)="
    r"|(?i:authorization|api-key):"
)
# Nobody is at a terminal to page, to edit, or to answer a prompt.
_UNATTENDED = {
    **{"TERM": "dumb", "NO_COLOR": "1", "PAGER": "cat", "GIT_PAGER": "cat", "GIT_TERMINAL_PROMPT": "0"},
    **{"GIT_EDITOR": "true", "GIT_SEQUENCE_EDITOR": "true"},
}


def toolchain(environ: Mapping[str, str]) -> dict[str, str]:
    """What a context takes from whoever makes it."""
    return _stored(environ, _named())


def withheld(environ: Mapping[str, str]) -> list[str]:
    """The names that `toolchain` leaves out because their values seem to hold a password."""
    names = _stored_names(_named())
    return sorted(name for name, value in environ.items() if name in names and _LOGIN.search(value))


def command_environment(environ: Mapping[str, str], makers: Mapping[str, str] | None = None) -> dict[str, str]:
    """The maker's toolchain replaces the worker's whole, so that one project's virtualenv never shows in another.

    Without `makers` it is for a program that kj itself runs, which gets no libraries and nothing that the user named.
    """
    inherited = {name: value for name, value in environ.items() if name in _FROM_WORKER}
    if makers is None:
        return inherited | without_libraries(_stored(environ, [])) | _UNATTENDED
    named = _named()
    secrets = {each.name: environ[each.name] for each in named if each.is_secret and each.name in environ}
    # A proxy's address may hold a password, which an ask that names the variable would otherwise record.
    secrets |= {name: value for name, value in inherited.items() if _LOGIN.search(value)}
    secrets |= {SECRETS: " ".join(secrets)} if secrets else {}
    return inherited | _stored(makers or environ, named) | secrets | _UNATTENDED


def without_libraries(environment: Mapping[str, str]) -> dict[str, str]:
    """For what runs unconfined and unasked. A model may be able to write to one of those folders."""
    return {name: value for name, value in environment.items() if name != LIBRARIES}


def library_folders(environment: Mapping[str, str]) -> list[str]:
    """An empty or relative entry would load libraries from wherever a command happens to be."""
    return [folder for folder in re.split("[:;]", environment.get(LIBRARIES, "")) if folder.startswith("/")]


def _named() -> list[variables.Named]:
    return variables.in_force(_home(*map(os.environ.get, ("KJ_HOME", "XDG_DATA_HOME", "HOME"))))


@lru_cache(maxsize=1)
def _home(*_: str | None) -> Home:
    return Home.from_environment(os.environ)


def _stored_names(named: list[variables.Named]) -> set[str]:
    return (_STORED | {each.name for each in named}) - {each.name for each in named if each.is_secret}


def _stored(environ: Mapping[str, str], named: list[variables.Named]) -> dict[str, str]:
    found = {name: environ[name] for name in _stored_names(named).intersection(environ)}
    found = {name: value for name, value in found.items() if value.isprintable() and not _LOGIN.search(value)}
    folders = library_folders(found)
    return without_libraries(found) | ({LIBRARIES: ":".join(folders)} if folders else {})


def system_program(name: str) -> str | None:
    """A program that the worker itself relies on. The system's comes first, since PATH may lead into a project."""
    return shutil.which(name, path=os.pathsep.join([*SYSTEM_PATH, *filter(os.path.isabs, os.get_exec_path())]))
