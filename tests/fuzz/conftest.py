import pytest


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where the module's gateway keeps its store."""
    return tmp_path_factory.mktemp("store")
