import uvicorn

from kaijutsu.cluster.address import Address
from kaijutsu.cluster.home import Home
from kaijutsu_api.app import create_app
from kaijutsu_api.limits import Limits


def create_server(
    home: Home, address: Address, limits: Limits | None = None, ticket: str | None = None
) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(home.database_url, home, address, limits, ticket),
        log_config=None,
        log_level="warning",
        lifespan="on",
        server_header=False,
        # The door decides which proxy to believe.
        proxy_headers=False,
        ssl_certfile=address.tls_cert,
        ssl_keyfile=address.tls_key,
        ws="websockets-sansio",
        # The most that a client sends is the minute of MIDI that an audio node has kept.
        ws_max_size=1024 * 1024,
        # Compression would cost each socket its own window, and each message its own pass.
        ws_per_message_deflate=False,
        # A `wait` may never end by itself, and its client asks the next server again.
        timeout_graceful_shutdown=2,
    )
    return uvicorn.Server(config)
