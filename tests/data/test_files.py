import gzip
import json
import os
import tracemalloc
import zipfile

import pytest
from disks import disk_with_room_for

from biomedqa.data import files
from biomedqa.data.bioasq import read_bioasq
from biomedqa.data.exports import read_documents
from biomedqa.data.files import atomic_write, file_hash, open_text, read_json, suffix
from biomedqa.data.flat_rows import read_flat_rows


def read(path):
    with open_text(path) as file:
        return file.read()


@pytest.mark.parametrize("name, expected", [("a.XML.GZ", ".xml"), ("a.b.jsonl", ".jsonl"), ("a.gz", ""), ("a", "")])
def test_suffix(name, expected):
    assert suffix(name) == expected


def test_gzip_bom_and_crlf_read_as_the_clean_file(tmp_path):
    (tmp_path / "a.TXT.GZ").write_bytes(gzip.compress("\ufeffTNF-α\r\nb".encode()))
    assert read(tmp_path / "a.TXT.GZ") == "TNF-α\nb"


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("cut.json.gz", gzip.compress(b"[1]" * 100)[:15], "cut short"),
        ("plain.json.gz", b"[1]", "gzip"),
        ("latin.json", '"é"'.encode("latin-1"), "UTF-8"),
        ("half.json", b'{"a": [1,', "cut short"),
        ("missing.json", None, "No such file"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, cause):
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"{name}.*{cause}"):
        read_json(tmp_path / name)


def test_atomic_write_makes_folders_and_compresses(tmp_path):
    for name in ("a.txt", "a.txt.gz"):
        with atomic_write(tmp_path / "new folder" / name) as file:
            file.write("α")
            assert not (tmp_path / "new folder" / name).exists()
    assert gzip.decompress((tmp_path / "new folder/a.txt.gz").read_bytes()) == "α".encode()
    assert file_hash(tmp_path / "new folder/a.txt") == file_hash(tmp_path / "new folder/a.txt.gz")


def test_a_full_disk_keeps_the_old_file_and_leaves_no_other(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with (
        pytest.raises(ValueError, match="out.csv: cannot be written"),
        disk_with_room_for(100),
        atomic_write(path) as file,
    ):
        file.write("x" * 200)
    assert path.read_text() == "old" and os.listdir(tmp_path) == ["out.csv"]


def test_atomic_write_keeps_a_link_and_the_permissions(tmp_path):
    (tmp_path / "real").touch(mode=0o600)
    (tmp_path / "link").symlink_to("real")
    with atomic_write(tmp_path / "link", "wb") as file:
        file.write(b"new")
    assert (tmp_path / "real").read_bytes() == b"new" and (tmp_path / "real").stat().st_mode & 0o777 == 0o600


@pytest.fixture(scope="module")
def gigabyte():
    return gzip.compress(b"a" * 10**7) * 100


@pytest.mark.parametrize(
    ("name", "opening", "reader"),
    [
        ("rows.jsonl.gz", '{"context": "', read_flat_rows),
        ("list.json.gz", '[{"context": "', read_flat_rows),
        ("rows.csv.gz", "context,question,candidates\n", read_flat_rows),
        ("batch.json.gz", '{"questions": [{"body": "', read_bioasq),
        ("export.nbib.gz", "PMID- 1\nAB  - ", read_documents),
        ("export.ris.gz", "TY  - JOUR\nAB  - ", read_documents),
        ("export.xml.gz", "<PubmedArticleSet><PubmedArticle>", read_documents),
    ],
)
def test_a_line_of_a_gigabyte_is_refused_at_the_limit(tmp_path, gigabyte, name, opening, reader):
    (tmp_path / name).write_bytes(gzip.compress(opening.encode()) + gigabyte)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=f"{name}.*limit"):
            list(reader(tmp_path / name))
        assert tracemalloc.get_traced_memory()[1] < 1.5 * files.MAX_AT_ONCE
    finally:
        tracemalloc.stop()


def test_the_limit_is_on_a_line_or_a_whole_file_and_not_on_a_stream(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_AT_ONCE", 100_000)
    rows = [{"context": "a" * 99}] * 3000
    (tmp_path / "lines.jsonl").write_text("\r".join(map(json.dumps, rows)))
    (tmp_path / "one line.json").write_text(json.dumps(rows))
    assert list(read_flat_rows(tmp_path / "lines.jsonl")) == list(read_flat_rows(tmp_path / "one line.json")) == rows
    (tmp_path / "whole.json").write_text(json.dumps({"questions": rows}, indent=1))
    with zipfile.ZipFile(tmp_path / "whole.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(tmp_path / "whole.json", "member.json")
    for name in ("whole.json", "whole.zip"):
        with pytest.raises(ValueError, match=f"{name}.*limit"):
            read_bioasq(tmp_path / name)
