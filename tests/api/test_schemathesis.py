"""Requests made from the API's own schema, valid and not. None may get a 5xx, or a reply that the schema denies."""

import os

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

# TEST_EXAMPLES=200 makes a real hunt of it.
EXAMPLES = int(os.environ.get("TEST_EXAMPLES", 4))
CHECKS = [not_a_server_error, content_type_conformance, response_schema_conformance]
schemathesis.serializer.alias("audio/wav", "application/octet-stream")


def exercise(api, operation, known):
    cases = st.one_of([operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode])

    @settings(max_examples=EXAMPLES, phases=[Phase.generate])
    @given(cases, st.integers(0, 3))
    def call(case, chance):
        # Made-up names nearly all end at 404, so most requests are turned to things that exist.
        if chance < 3:
            case.path_parameters |= {name: known[name] for name in case.path_parameters if name in known}
        reply = case.call(api.url, headers={"Authorization": f"Bearer {api.token()}"}, allow_redirects=False)
        case.validate_response(reply, checks=CHECKS)

    call()


@pytest.mark.slow
def test_no_request_gets_a_server_error(api, kernel):
    kernel.create()
    ask = kernel.asking()
    known = {"ref": "main", "hash": kernel.value("select hash from kj.put_object('x')"), "name": "coder"}
    document = api.http().get("/schema/openapi.json").json()
    del document["paths"]["/v1/logout"]
    operations = [found.ok() for found in schemathesis.openapi.from_dict(document).get_all_operations()]
    assert len(operations) > 30
    for operation in operations:
        ids = {"id": ask} if "/asks/" in operation.path else {} if "/roster/" in operation.path else {"id": 1}
        exercise(api, operation, known | ids)
