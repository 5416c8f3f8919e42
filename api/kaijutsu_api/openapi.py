"""What the generated schema cannot learn from the handlers: the credential, the key on writes, and the errors."""

from typing import Any

import msgspec
from litestar import Request
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme

from kaijutsu import __version__
from kaijutsu.types.wire import Problem
from kaijutsu_api.problems import MEDIA_TYPE

_REFERENCE = "#/components/schemas/{name}"
_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "With the same key, this request runs at most once, and a repeat gets the first reply",
    "schema": {"type": "string", "minLength": 1, "maxLength": 255},
}
_BYTES = {"schema": {"type": "string", "format": "binary"}}


class _Completed(JsonRenderPlugin):
    def render(self, request: Request[Any, Any, Any], openapi_schema: dict[str, Any]) -> bytes:
        document = msgspec.json.decode(super().render(request, openapi_schema))
        [problem], schemas = msgspec.json.schema_components([Problem], ref_template=_REFERENCE)
        document["components"]["schemas"] |= schemas
        for path in document["paths"].values():
            for method, operation in path.items():
                # Litestar describes its own form of error, which this API never sends.
                operation["responses"].pop("400", None)
                operation["responses"]["default"] = {
                    "description": "A refusal, with the kernel's code and hint",
                    "content": {MEDIA_TYPE: {"schema": problem}},
                }
                if method != "get":
                    operation["parameters"] = [*operation.get("parameters", []), _KEY]
        document["paths"]["/v1/objects"]["post"]["requestBody"] = {"content": {"application/octet-stream": _BYTES}}
        document["paths"]["/v1/transcriptions"]["post"]["requestBody"] = {"content": {"audio/wav": _BYTES}}
        whole = document["paths"]["/v1/objects/{hash}"]["get"]["responses"]
        whole["200"] = {"description": "The object", "content": {"*/*": _BYTES}}
        whole["206"] = {"description": "A range of it", "content": {"*/*": _BYTES}}
        return msgspec.json.encode(document)


CONFIG = OpenAPIConfig(
    title="Kaijutsu",
    version=__version__,
    description="Durable contexts for people and language models. docs/api.md also describes the websocket feeds.",
    components=Components(security_schemes={"token": SecurityScheme(type="http", scheme="bearer")}),
    security=[{"token": []}],
    use_handler_docstrings=True,
    operation_id_creator=lambda handler, _method, _path: handler.handler_name,
    # The other renderers load their scripts from other sites.
    render_plugins=[_Completed(path="/openapi.json")],
)
