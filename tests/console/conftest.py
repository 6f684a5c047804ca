import pytest

from tests.console.visitor import Visitor


@pytest.fixture
def admin(api):
    """Signed in with an admin key that has no pin."""
    return Visitor.of(api)
