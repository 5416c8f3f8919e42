"""Signs in to remote MCP servers with the SDK's OAuth client, which also refreshes the tokens.

Each server's tokens are in the SDK's own file store, under KJ_HOME/credentials. Every process reads it at each request,
and the SDK takes a lock in it to refresh, so a refresh token that works once is spent by one worker.
"""

import shlex
import shutil
import threading
import webbrowser
from collections.abc import Callable, Sequence

from mcp.client.oauth import (
    AuthorizationRequiredError,
    Challenge,
    FileOAuthStore,
    OAuthApp,
    OAuthError,
    OAuthUnavailableError,
    PreRegistrationRequiredError,
    RegisteredClient,
    ServerSettings,
    UserAuth,
    authorize_in_browser,
)

from kaijutsu.cluster.home import Home
from kaijutsu.types.errors import KjError
from kaijutsu.types.servers import Launch
from kaijutsu.types.text import one_line


async def stored(home: Home, server: str, launch: Launch) -> UserAuth | None:
    """What signs a worker's requests, if someone has signed in. It never opens a browser."""
    if not (home.credentials / server).exists() or _has_own_token(launch):
        return None
    tokens = await _auth(home, server, launch).get_tokens()
    return _auth(home, server, launch, tokens.authorization_server.issuer if tokens else "")


async def sign_in(home: Home, server: str, launch: Launch, more: Sequence[str], notify: Callable[[str], None]) -> None:
    """Tokens that are stored already are replaced only once there are new ones."""

    async def open_url(url: str) -> None:
        notify(f"Sign in to {server} in your browser. If none opens, go to {url}")
        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    if not launch.url:
        raise KjError(f"{server} is a program, and only a server with a url has a sign-in", 'give it a key in "env"')
    if _has_own_token(launch):
        raise KjError(f"{server} has an Authorization header, which is used instead", "take that out of mcp.json")
    is_first = not (home.credentials / server).exists()
    needed = {"error": "insufficient_scope", "scope": " ".join(more)}
    try:
        issuer = launch.oauth.issuer
        if launch.oauth.client_id and not issuer:
            issuer = (await _auth(home, server, launch).discover()).authorization_server.issuer
            if launch.oauth.client_secret:
                raise KjError(
                    f"{server} would have its clientSecret sent to {issuer}",
                    'if that is who issued it, name it as the "issuer" beside the secret',
                )
        challenge = Challenge(server_url=launch.url, params=needed) if more else None
        await authorize_in_browser(_auth(home, server, launch, issuer), challenge, open_url=open_url)
    except BaseException as error:
        if is_first:
            shutil.rmtree(home.credentials / server, ignore_errors=True)
        if isinstance(error, OAuthError):
            raise explained(error, server) from error
        raise


async def sign_out(home: Home, server: str, launch: Launch) -> bool:
    """Whether the tokens were revoked, besides being deleted."""
    if not (home.credentials / server).exists():
        raise KjError(f"nobody has signed in to {server}", f"sign in with `kj server login {server}`")
    try:
        auth = await stored(home, server, launch)
        return auth is not None and await auth.delete_tokens()
    except OAuthError:
        return False
    finally:
        shutil.rmtree(home.credentials / server)


def explained(error: OAuthError, server: str) -> KjError:
    said = one_line(": ".join(filter(None, [str(error), error.description])), 500)
    login = f"kj server login {server}"
    match error:
        case AuthorizationRequiredError(reason="insufficient_scope", challenge=Challenge(scopes=scopes)):
            flags = "".join(f" --scope {shlex.quote(scope)}" for scope in scopes)
            return KjError("it needs more than its sign-in allows", f"a person can run `{login}{flags}`")
        case AuthorizationRequiredError():
            return KjError("its sign-in is missing, or has expired or been revoked", f"a person can run `{login}`")
        case PreRegistrationRequiredError():
            return KjError(
                f"{error.issuer} takes only clients that were registered by hand",
                'register one that redirects to http://localhost:PORT/callback, and give its "clientId" and that '
                '"callbackPort" under "oauth" in mcp.json',
            )
        case OAuthUnavailableError():
            return KjError(f"the sign-in to {server} cannot be reached: {said}", "check its url, or try again later")
    return KjError(f"the sign-in to {server} failed: {said}", f"check its settings, and run `{login}` again")


def _has_own_token(launch: Launch) -> bool:
    return "authorization" in map(str.lower, launch.headers)


def _auth(home: Home, server: str, launch: Launch, issuer: str = "") -> UserAuth:
    given, client, redirect = launch.oauth, None, None
    if given.client_id and (issuer := given.issuer or issuer):
        client = RegisteredClient(issuer=issuer, client_id=given.client_id, client_secret=given.client_secret or None)
        # As other clients have it, so that one registration serves them all.
        redirect = f"http://localhost:{given.callback_port}/callback"
    elif given.callback_port:
        redirect = f"http://127.0.0.1:{given.callback_port}/{{issuer_hash}}/callback"
    try:
        settings = ServerSettings(
            client=client,
            issuer=given.issuer or None,
            scopes=(given.scopes.split() if isinstance(given.scopes, str) else given.scopes) or None,
            redirect_uri=redirect,
            # A client of one issuer cannot be led to mistake another's code for that one's.
            allow_fixed_redirect_uri=client is not None,
        )
    except ValueError as error:
        raise KjError(f'the "oauth" of {server} is not valid: {error}', "correct it in mcp.json") from error
    # A key would have to lie beside the file, where it would protect nothing.
    store = FileOAuthStore(home.credentials / server, encryption_key=None)
    return OAuthApp("Kaijutsu", store=store, server_settings={launch.url: settings}).auth(launch.url, user_id="local")
