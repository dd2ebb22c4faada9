import json

import pytest
from django.test import Client

from tests.features.service.documents import TOKEN


@pytest.fixture(autouse=True)
def service(settings, configure):
    settings.ROOT_URLCONF = "tests.features.service.urls"
    configure(API_TOKENS={"shop": {"TOKEN": TOKEN, "SITES": ["default"]}})


@pytest.fixture
def send():
    """`send("PUT", "sets/a", body)` calls the service. A body is bytes, or a value for JSON."""

    def request(method, path, body=b"", token=TOKEN, **extra):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {token}"} if token is not None else {}
        extra.setdefault("content_type", "application/json")
        client = Client(enforce_csrf_checks=True)
        return client.generic(method, f"/api/{path}", data, headers=headers, **extra)

    return request
