import gzip
import hashlib
import json
import os

import pytest
import tiny
from disks import disk_with_room_for
from places import ROOT

from biomedqa import MentionReader
from biomedqa.cli.main import main
from biomedqa.data import outputs
from biomedqa.data.outputs import write_output

TABLE = "question,answer,score,pmid,title\nWhich drug?,aspirin,0.9,1,A trial\n"


def write(path, text, **options):
    with write_output(path, **options) as file:
        file.write(text)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("export.txt", (ROOT / "examples" / "export.nbib").read_text()),
        ("export.ris", "damaged"),
        ("export.csv", "Title,Abstract\nA trial,Aspirin helped.\n"),
        ("export.jsonl", '{"title": "A trial", "abstract": "Aspirin helped."}\n'),
        ("export.txt.gz", "TY  - JOUR\nTI  - A trial\nAB  - Aspirin helped.\nPY  - 2020\nER  - \n"),
        ("questions.txt", (ROOT / "examples" / "questions.txt").read_text()),
        ("questions.csv", "Question;Type\nName the drug;factoid\n"),
        ("rows.jsonl", (ROOT / "examples" / "cloze.jsonl").read_text()),
        ("batch.json", (ROOT / "examples" / "bioasq.json").read_text()),
        ("golden.json", '{"questions": [{"body": "Which?", "ideal_answer": "This."}]}'),
    ],
    ids=lambda value: value[:16],
)
def test_an_export_or_question_file_is_refused_though_no_run_names_it(tmp_path, name, text):
    (tmp_path / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    before = contents(tmp_path)
    with pytest.raises(ValueError, match="never written over"):
        write(tmp_path / name, TABLE)
    assert contents(tmp_path) == before


def test_no_file_of_a_model_is_written_over(tmp_path, bert, capsys):
    model, rows = tmp_path / "model", str(ROOT / "examples" / "cloze.jsonl")
    tiny.reader(MentionReader, bert).save_pretrained(model)
    (tmp_path / "link.jsonl").symlink_to(model / "config.json")
    before = contents(model)
    for path in (*model.iterdir(), model / "added_tokens.json", tmp_path / "link.jsonl"):
        assert main(["predict", rows, "-o", str(path)]) == main(["evaluate", rows, "--report", str(path)]) == 1
        assert capsys.readouterr().err.count("belongs to a model") == 2
    assert contents(model) == before
    assert main(["predict", rows, "--model", str(model), "-o", str(model / "answers.jsonl")]) == 0


def test_an_edited_table_is_kept_and_an_untouched_one_is_replaced(tmp_path, caplog):
    table = tmp_path / "table.csv"
    write(table, "first")
    write(table, TABLE)
    assert os.listdir(tmp_path) == ["table.csv"] and not caplog.text
    edits = [
        TABLE.replace("aspirin", "é").encode("cp1252"),
        b"question;pmid;title;checked\nWhich drug?;1;A trial;yes\n",
    ]
    for edit in edits:
        table.write_bytes(edit)
        write(table, TABLE)
    assert contents(tmp_path) == {
        "table.csv": TABLE.encode(),
        "table.kept-1.csv": edits[0],
        "table.kept-2.csv": edits[1],
    }
    assert "table.csv has been edited, so it is kept as" in caplog.text and "table.kept-2.csv" in caplog.text


@pytest.mark.parametrize("text", [TABLE, TABLE.replace(",", ";"), "My notes.", '{"questions": [{"ideal_answer": ""}]}'])
def test_a_file_that_was_written_elsewhere_is_kept(tmp_path, text):
    (tmp_path / "out.csv").write_text(text)
    write(tmp_path / "out.csv", "new")
    assert contents(tmp_path) == {"out.csv": b"new", "out.kept-1.csv": text.encode()}


def test_an_edited_table_stays_in_place_if_the_new_one_fails(tmp_path):
    (tmp_path / "out.csv").write_text(TABLE)
    with pytest.raises(ValueError, match="cannot be written"), disk_with_room_for(10):
        write(tmp_path / "out.csv", "x" * 100)
    assert contents(tmp_path) == {"out.csv": TABLE.encode()}


def test_built_questions_are_replaced_only_by_building_them_again(tmp_path):
    for text in ("first", "second"):
        write(tmp_path / "built.jsonl.gz", json.dumps({"context": text}), kind="questions")
    with pytest.raises(ValueError, match="a question file"):
        write(tmp_path / "built.jsonl.gz", TABLE)
    assert os.listdir(tmp_path) == ["built.jsonl.gz"]


def test_a_receipt_of_version_1_is_read(tmp_path):
    (tmp_path / "out.csv").write_text("old")
    receipt = outputs._receipt_path((tmp_path / "out.csv").resolve())
    receipt.parent.mkdir(parents=True, exist_ok=True)
    receipt.write_text(f'{{"version": 1, "kind": "answers", "sha256": "{hashlib.sha256(b"old").hexdigest()}"}}')
    write(tmp_path / "out.csv", "new")
    assert contents(tmp_path) == {"out.csv": b"new"}
