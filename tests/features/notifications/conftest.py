import io
import logging

import pytest


@pytest.fixture
def logged():
    """What a gateway's log would hold. `caplog` also takes what is kept from the root logger."""
    logging.getLogger().addHandler(handler := logging.StreamHandler(text := io.StringIO()))
    yield text.getvalue
    logging.getLogger().removeHandler(handler)
