import pytest

from reticent.server.app import create_app
from reticent.store import create_unopened


@pytest.fixture(scope="module")
def document():
    with create_unopened("tests", {}) as store:
        return create_app(store).openapi()


@pytest.mark.slow
def test_defaults_of_a_request_are_described_so_that_generators_leave_the_field_optional(document):
    form = document["paths"]["/v1/documents"]["post"]["requestBody"]["content"]["multipart/form-data"][
        "schema"
    ]
    recall = document["components"]["schemas"]["RecallRequest"]
    assert [
        name for one in (form, recall) for name, field in one["properties"].items() if "default" in field
    ] == []
    assert recall["properties"]["explain"]["description"].endswith("Default: false.")
