import pytest

from biomedqa.data.exports import read_documents


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / "my exports" / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(save):
    return lambda name, content: list(read_documents(save(name, content)))
