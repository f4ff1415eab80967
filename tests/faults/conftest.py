from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.faults.support import NEW, OLD
from tests.support import Estate


@pytest.fixture
def estate():
    """Analysed once. It is outside pytest's own folder, which only its owner may enter."""
    with TemporaryDirectory() as scratch:
        estate = Estate(Path(scratch).resolve()).write(OLD)
        estate.analyze()
        yield estate


@pytest.fixture
def edited(estate):
    return estate.write(NEW)
