import os

import pytest
from disks import disk_with_room_for

from biomedqa.data.outputs import write_output
from biomedqa.runtime.resumable import Journal, write_run


def test_a_stopped_run_makes_each_record_once_and_writes_every_output(tmp_path):
    made, outputs = [], [tmp_path / "a.txt", tmp_path / "b.txt"]

    def run(stop):
        def produce(done):
            for number in range(done, 5):
                if number == stop:
                    raise KeyboardInterrupt
                made.append(number)
                yield {"n": number}

        def write(records, path):
            with write_output(path) as file:
                file.writelines(str(record["n"]) for record in records)

        return write_run(outputs, produce, write, lambda record: "odd" if record["n"] % 2 else "even", {})

    with pytest.raises(KeyboardInterrupt):
        run(stop=3)
    assert not any(path.exists() for path in outputs)
    assert run(stop=None) == {"even": 3, "odd": 2} and made == [0, 1, 2, 3, 4]
    assert [path.read_text() for path in sorted(tmp_path.iterdir())] == ["01234", "01234"]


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
