"""What a verb that starts work needs to know of mcp.json, hooks.toml and environment.toml."""

from kaijutsu.cluster import hooks, servers, variables
from kaijutsu.host.environment import CHOICES, command_environment, withheld
from kaijutsu.verbs.caller import Caller


def server_variables(caller: Caller) -> set[str]:
    """Those to hand to the workers as keys. HOME, PATH and the like they have already, and must keep."""
    named = servers.variables(server.launch for server in servers.load(caller.home).entries)
    own = command_environment(caller.environ).keys() - CHOICES
    return {name for name in named - own if not name.startswith("KJ_")}


def secret_variables(caller: Caller) -> set[str]:
    return {each.name for each in variables.in_force(caller.home) if each.is_secret}


def complain_of_broken(caller: Caller) -> None:
    for in_force in (servers.load(caller.home), hooks.load(caller.home), variables.load(caller.home)):
        if complaint := in_force.complaint():
            caller.notify(complaint.message)
    for name in withheld(caller.environ):
        caller.notify(
            f"{name} seems to hold a password, so commands will not get it; name it as secret in environment.toml."
        )
