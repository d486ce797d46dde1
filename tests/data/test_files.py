import gzip
import os

import pytest
from disks import disk_with_room_for

from biomedqa.data.files import Journal, atomic_write, file_hash, open_text, read_json, suffix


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


def test_a_journal_resumes_after_a_line_torn_by_a_full_disk(tmp_path):
    journal = Journal(tmp_path / "out [1].csv", {"model": "a"})
    with pytest.raises(ValueError, match="cannot be written"), disk_with_room_for(25):
        for number in range(9):
            journal.append({"n": number})
    assert journal.path.stat().st_size == 25
    resumed = Journal(tmp_path / "out [1].csv", {"model": "a"})
    assert resumed.done == 2
    resumed.append({"n": "α"})
    assert list(resumed) == [{"n": 0}, {"n": 1}, {"n": "α"}]
    resumed.remove()
    assert not os.listdir(tmp_path)


def test_another_fingerprint_is_said_and_neither_reads_nor_destroys_the_records(tmp_path, caplog):
    Journal(tmp_path / "out", {"model": "a"}).append(1)
    other = Journal(tmp_path / "out", {"model": "b"})
    assert other.done == 0 and "different input, model or settings" in caplog.text
    other.append(2)
    assert list(other) == [2] and list(Journal(tmp_path / "out", {"model": "a"})) == [1]


def test_a_journal_changed_by_another_run_is_an_error(tmp_path):
    one, two = Journal(tmp_path / "out", {}), Journal(tmp_path / "out", {})
    one.append(1)
    one.append(2)
    two.append(1)
    with pytest.raises(ValueError, match="another run"):
        list(one)
