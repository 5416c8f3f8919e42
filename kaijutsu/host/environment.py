"""What a command inherits. Naming what passes, not what is held back, keeps out keys under any name."""

import os
import shutil
from collections.abc import Mapping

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
# Nobody is at a terminal to page, or to answer a prompt.
_UNATTENDED = {"TERM": "dumb", "NO_COLOR": "1", "PAGER": "cat", "GIT_PAGER": "cat", "GIT_TERMINAL_PROMPT": "0"}


def toolchain(environ: Mapping[str, str]) -> dict[str, str]:
    """What a context takes from whoever makes it."""
    return {name: value for name, value in environ.items() if name in _TOOLCHAIN and value.isprintable()}


def command_environment(environ: Mapping[str, str], makers: Mapping[str, str] | None = None) -> dict[str, str]:
    """The maker's toolchain replaces the worker's whole, so that one project's virtualenv never shows in another."""
    inherited = {name: value for name, value in environ.items() if name in _FROM_WORKER}
    return inherited | toolchain(makers or environ) | _UNATTENDED


def system_program(name: str) -> str | None:
    """A program that the worker itself relies on. The system's comes first, since PATH may lead into a project."""
    return shutil.which(name, path=os.pathsep.join([*SYSTEM_PATH, *filter(os.path.isabs, os.get_exec_path())]))
