import pytest

pytest.register_assert_rewrite("tests.background.processes")

from tests.background.processes import deployment  # noqa: E402, F401
