"""The description is valid, and the views give exactly the answers that it lists."""

import pytest
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

from tests.features.service.documents import document, refusal
from tests.helpers import SITE

pytestmark = pytest.mark.django_db
GOOD = document(
    {"url_part": "a", "lastmod": "2024-03-09", "changefreq": "Weekly", "priority": "0.7"},
    {"url_part": 1, "lastmod": None, "priority": 1},
)


@pytest.fixture
def description(send):
    return send("GET", "openapi.json").json()


def fits(value, content, description):
    schema = {**content["application/json"]["schema"], "components": description["components"]}
    return Draft202012Validator(schema).is_valid(value)


def operations(description):
    for route, item in description["paths"].items():
        for method in item.keys() - {"parameters", "description"}:
            yield method.upper(), route[1:].format(name="a"), item[method]


def test_it_is_valid_and_names_the_projects_prefix(description):
    validate(description)
    assert description["servers"] == [{"url": "/api"}]


def test_it_lists_the_methods_that_the_views_take(send, description):
    for path in ("sitemap", "sets/a"):
        response = send("TRACE", path)
        assert "takes" in refusal(response, 405)[1]
        described = {method for method, where, _ in operations(description) if where == path}
        assert set(response["Allow"].split(", ")) == described


def test_every_listed_answer_is_given_in_its_form(send, description, configure):
    for method, path, operation in operations(description):
        send("PUT", "sets/a", GOOD)
        body = GOOD if "requestBody" in operation else b""
        answers = [send(method, path, body), send(method, path, body, token=None)]
        if body:
            answers += [
                send(method, path, b"["),
                send(method, path, document("a", template="https://other.example/{a}")),
                send(method, path, HTTP_TRANSFER_ENCODING="chunked"),
                send(method, path, body, CONTENT_LENGTH=str(2**30)),
                send(method, path, body, HTTP_CONTENT_ENCODING="gzip"),
            ]
        else:
            answers += [send(method, "sets/-"), send(method, "sets/unknown")]
        configure(SITES=["not a URL"])
        answers.append(send(method, path, body))
        configure(SITES=[SITE])
        assert {str(answer.status_code) for answer in answers} == set(operation["responses"])
        for answer in answers:
            content = operation["responses"][str(answer.status_code)]["content"]
            assert list(content) == [answer["Content-Type"].split(";")[0]]
            assert "application/xml" in content or fits(answer.json(), content, description)


@pytest.mark.parametrize(
    "body",
    [
        GOOD,
        {},
        {**GOOD, "remove": [f"{SITE}/b", *document("c")["url_sets"]]},
        {"url_sets": None},
        {"url_sets": [{"pages": []}]},
        document({"url_part": "a", "colour": "red"}),
        document({"url_part": "a", "priority": True}),
    ],
)
def test_the_views_take_the_shapes_that_it_allows(send, description, body):
    for method, path, operation in operations(description):
        if content := operation.get("requestBody", {}).get("content"):
            expected = 200 if fits(body, content, description) else 400
            assert send(method, path, body).status_code == expected
