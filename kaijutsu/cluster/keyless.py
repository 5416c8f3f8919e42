"""Takes the keys out of a copy of mcp.json. Each becomes a variable, so its server says what it lacks."""

import json
import re
from typing import Any

from kaijutsu.cluster.servers import Document

_SECRET = r"[\w-]*(?:key|token|secret|pass|pwd|auth|credential|cookie|signature)[\w-]*"
_NAMED = re.compile(rf"(?i)(?P<before>\b{_SECRET}(?:=|: *(?:(?:Bearer|Basic) +)?))(?P<value>[^&]+)")
_IN_URL = re.compile(r"(?P<before>://[^/:@\s]*:|://(?=[^/:@\s]+@))(?P<value>[^/@\s]+)(?=@)")


def without_keys(text: str) -> tuple[str, list[str]]:
    """The file, and the variables that now stand in it. It is rewritten only if it held a key."""
    document = Document(text, "mcp.json")
    document.servers()
    variables: list[str] = []
    for server, entry in document.entries.items():
        _strip(server, entry, variables)
    return (json.dumps(document.whole, indent=2, ensure_ascii=False) + "\n" if variables else text), variables


def _strip(server: str, entry: dict[str, Any], variables: list[str]) -> None:
    def replaced(value: object, name: str) -> Any:
        if re.fullmatch(r"(\w+ )?\$\{[^}:]+\}|\$\{(env|input):[^}:]+\}|", str(value)):
            return value
        variable = re.sub(r"[^A-Za-z0-9]+", "_", f"{server}_{name}").upper()
        variables.append(variable if variable not in variables else f"{variable}_{len(variables)}")
        return f"${{{variables[-1]}}}"

    def within(value: object, name: str) -> object:
        for pattern in (_IN_URL, _NAMED) if isinstance(value, str) else ():
            value = pattern.sub(lambda found: found["before"] + replaced(found["value"], name), str(value))
        return value

    for name, value in (entry.get("headers") or {}).items():
        entry["headers"][name] = replaced(value, name)
    for name, value in (entry.get("env") or {}).items():
        entry["env"][name] = (replaced if re.fullmatch(_SECRET, name, re.I) else within)(value, name)
    if isinstance(oauth := entry.get("oauth"), dict):
        for name in oauth.keys() & {"clientSecret", "client_secret", "CLIENT_SECRET"}:
            oauth[name] = replaced(oauth[name], "client_secret")
    arguments = entry.get("args") or []
    for place, (flag, value) in enumerate(zip(["", *arguments], arguments, strict=False)):
        is_key = re.fullmatch(f"-{_SECRET}", str(flag), re.I) and not str(value).startswith("-")
        arguments[place] = (replaced if is_key else within)(value, "secret")
    for name in entry.keys() & {"url", "serverUrl", "httpUrl"}:
        entry[name] = within(entry[name], "secret")
