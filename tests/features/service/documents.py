from tests.helpers import SITE

TOKEN = "a-token-that-is-only-for-tests"


def document(*pages, template=f"{SITE}/s/{{name}}"):
    """A page is a dict, or just its `url_part`."""
    listed = [page if isinstance(page, dict) else {"url_part": page} for page in pages]
    return {"url_sets": [{"template": template, "pages": listed}]}


def refusal(response, status=400):
    """The place and the cause."""
    assert response.status_code == status, response.content[:500]
    return response.json().get("place", ""), response.json()["error"]


def counts(response):
    """What a write did, without the zeros."""
    assert response.status_code == 200, response.content
    return {name: count for name, count in response.json().items() if count}
