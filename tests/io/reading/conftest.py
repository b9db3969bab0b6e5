import pytest

import privnb


@pytest.fixture
def read(tmp_path):
    def read_content(content, name="file.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return privnb.read(path, **options)

    return read_content
