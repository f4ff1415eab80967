import pytest

from tests.support import Estate


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("LINEAGE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def estate(tmp_path):
    return Estate(tmp_path)
