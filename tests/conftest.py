import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _isolated(tmp_path_factory, monkeypatch):
    """No test touches the user's cache or the checkout's store."""
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))


_REFERENCE_DATA = os.environ.get("HARNESS_REFERENCE_DATA")
_REFERENCE_PATH = Path(_REFERENCE_DATA).resolve() if _REFERENCE_DATA else None


@pytest.fixture(scope="session")
def reference_data():
    """Third-party data that the project may not ship."""
    if _REFERENCE_PATH is None:
        pytest.skip("set HARNESS_REFERENCE_DATA to the folder of third-party reference data")
    return _REFERENCE_PATH
