import pytest

from tests.t7.writer import serialized
from thnn import t7


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file.t7"


@pytest.fixture
def load(path):
    """Loads bytes, or a value after writing it."""

    def load(value, form=None, **options):
        path.write_bytes(value if isinstance(value, bytes) else serialized(value, **form or {}))
        return t7.load(path, **options)

    return load
