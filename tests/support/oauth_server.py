"""The SDK's own authorisation server and an MCP server behind it, on loopback. Its user agrees to everything."""

import secrets
import socket
import threading
import time
from contextlib import contextmanager

import uvicorn
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthToken
from mcp.shared.exceptions import MCPError
from starlette.responses import Response


class Provider:
    """A refresh token works once, as the protocol asks for public clients."""

    def __init__(self):
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}
        self.issued = []
        self.refreshes = self.reuses = 0
        self.refuses = False
        self.needs = set()

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        if self.refuses:
            return construct_redirect_uri(str(params.redirect_uri), error="access_denied", state=params.state)
        code = secrets.token_hex()
        given = params.model_dump(exclude={"state"}) | {"scopes": params.scopes or [], "expires_at": time.time() + 600}
        self.codes[code] = AuthorizationCode(code=code, client_id=client.client_id, **given)
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, authorization_code):
        return self.codes.get(authorization_code)

    async def exchange_authorization_code(self, client, authorization_code):
        return self._issue(client, self.codes.pop(authorization_code.code).scopes)

    async def load_refresh_token(self, client, refresh_token):
        self.reuses += refresh_token not in self.refresh
        return self.refresh.get(refresh_token)

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        self.refreshes += 1
        return self._issue(client, self.refresh.pop(refresh_token.token).scopes)

    async def load_access_token(self, token):
        return self.access.get(token)

    async def revoke_token(self, token):
        self.access.clear()
        self.refresh.clear()

    def _issue(self, client, scopes):
        access, refresh = secrets.token_hex(), secrets.token_hex()
        self.issued += [access, refresh]
        self.access[access] = AccessToken(token=access, client_id=client.client_id, scopes=scopes)
        self.refresh[refresh] = RefreshToken(token=refresh, client_id=client.client_id, scopes=scopes)
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600, scope=" ".join(scopes))


@contextmanager
def serving():
    """Gives the provider, with the `issuer` and the MCP server's `url`."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        provider = Provider()
        provider.issuer = f"http://127.0.0.1:{listener.getsockname()[1]}"
        provider.url = f"{provider.issuer}/mcp"
        settings = AuthSettings(
            issuer_url=provider.issuer,
            resource_server_url=provider.url,
            validate_token_resource=False,
            required_scopes=["read"],
            client_registration_options=ClientRegistrationOptions(enabled=True, default_scopes=["read"]),
            revocation_options=RevocationOptions(enabled=True),
        )
        tools = MCPServer("tracker", auth_server_provider=provider, auth=settings, log_level="CRITICAL")

        @tools.tool()
        def scopes() -> str:
            return " ".join(sorted(get_access_token().scopes))

        @tools.tool()
        def blab(fails: bool) -> str:
            said = f"you sent {get_access_token().token}"
            if fails:
                raise MCPError(-32600, said)
            return said

        inner = tools.streamable_http_app()

        async def app(scope, receive, send):
            """The SDK has no scopes for one tool, so this asks for one more at every call while `needs` is set."""
            headers = dict(scope.get("headers", ()))
            token = provider.access.get(headers.get(b"authorization", b"").decode().removeprefix("Bearer "))
            if headers.get(b"mcp-method") == b"tools/call" and token and not provider.needs <= set(token.scopes):
                challenge = f'Bearer error="insufficient_scope", scope="{" ".join(provider.needs)}"'
                return await Response(status_code=403, headers={"WWW-Authenticate": challenge})(scope, receive, send)
            return await inner(scope, receive, send)

        config = uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=0)
        server = uvicorn.Server(config)
        (thread := threading.Thread(target=server.run, args=[[listener]])).start()
        try:
            yield provider
        finally:
            server.should_exit = True
            thread.join()
