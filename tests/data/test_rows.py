import csv
import json

import datasets
import pytest
from cloze_samples import write_lines
from datasets import ClassLabel, Dataset
from fake_hub import serving

from biomedqa.data.flat_rows import read_flat_rows
from biomedqa.data.row_sources import dataset_file, local_path
from biomedqa.data.squad import read_questions
from biomedqa.data.trial_labels import read_labelled
from biomedqa.training.recipe import data_files

TEXT = 'Zorbamine, "an α-blocker", caused rash and nausea.'
ROWS = [{"id": "a", "question": "Which harms occurred?", "context": TEXT, "answers": ["rash", "nausea"]}]


def save(rows, path):
    if path.suffix == ".parquet":
        Dataset.from_list(rows).to_parquet(path)
    elif path.suffix == ".csv":
        with open(path, "w", newline="", encoding="utf-8-sig") as file:
            writer = csv.DictWriter(file, list(rows[0]), delimiter=";")
            writer.writeheader()
            writer.writerows(rows)
    elif path.suffix == ".json":
        path.write_text(json.dumps(rows, indent=1))
    else:
        write_lines(path, rows)
    return path


@pytest.fixture(params=["jsonl", "json", "csv", "parquet"])
def path(request, tmp_path):
    return tmp_path / f"rows.{request.param}"


def test_every_format_gives_the_same_question(path):
    [question] = read_questions(save(ROWS, path), "list")
    assert (question.id, question.passages, question.exact_answer) == ("a", [TEXT], [["rash"], ["nausea"]])


def test_columns_are_renamed(path):
    save([{"Query Text": "Why?", "passage": TEXT, "gold": ["rash"]}], path)
    [question] = read_questions(local_path(path, ["question=Query Text,context=passage", "answers=gold"]), "list")
    assert (question.body, question.passages, question.exact_answer) == ("Why?", [TEXT], [["rash"]])
    with pytest.raises(ValueError, match="no column 'text'. It has"):
        local_path(path, ["question=text,context=passage"])


def test_missing_column_names_the_remedy(tmp_path):
    with pytest.raises(ValueError, match="--columns context=NAME"):
        read_questions(save([{"question": "Why?", "passage": TEXT}], tmp_path / "rows.jsonl"))


def test_squad_as_the_hub_has_it(path):
    rows = [ROWS[0] | {"answers": {"text": text, "answer_start": [34] * len(text)}} for text in (["rash"], [])]
    answered, impossible = read_questions(save(rows, path))
    assert answered.snippets[0].marked == (("rash", 34),) and impossible.exact_answer == []


def test_pubmedqa_in_both_layouts(tmp_path):
    (own := tmp_path / "ori.json").write_text(
        json.dumps({"17": {"QUESTION": "Safe?", "CONTEXTS": ["A.", "B."], "final_decision": "maybe"}}, indent=4)
    )
    row = {"pubid": 17, "question": "Safe?", "context": {"contexts": ["A.", "B."]}, "final_decision": "maybe"}
    for question in read_questions([own, save([row], tmp_path / "hub.parquet")]):
        assert (question.id, question.type, question.passages) == ("17", "yesno", ["A.\nB."])
        assert question.exact_answer == "maybe"


def test_class_labels_become_their_names():
    data = Dataset.from_list([ROWS[0] | {"answer": 1}]).cast_column("answer", ClassLabel(names=["no", "yes"]))
    assert read_questions(dataset_file(data.remove_columns("answers"), "train"), "yesno")[0].exact_answer == "yes"


def test_a_column_a_field(path):
    [paper] = read_labelled(save([{"context": TEXT, "side_effects": "rash; nausea", "dose": ""}], path))
    assert paper.fields == {"side_effects": [(34, 38), (43, 49)], "dose": []}
    [paper] = read_labelled(save([{"context": "Of 225 adults, 7 had 7.0 mg.", "size": 225.0, "dose": 7.0}], path))
    assert paper.fields == {"size": [(3, 6)], "dose": [(21, 24)]}
    with pytest.raises(ValueError, match="'fever', is not in its text"):
        read_labelled(save([{"context": TEXT, "side_effects": "fever"}], path))


def test_cut_parquet_is_refused(tmp_path):
    path = save(ROWS, tmp_path / "rows.parquet")
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(ValueError, match="cut short"):
        list(read_flat_rows(path))


def test_hub_data_set_with_config_and_split(tmp_path, monkeypatch):
    (folder := tmp_path / "repo").mkdir()
    save([{"query": "Why?", "context": TEXT}], folder / "dev.jsonl")
    save([{"query": "Not this one?", "context": TEXT}], folder / "other.jsonl")
    files = "  data_files:\n  - split: validation\n    path: "
    card = f"---\nconfigs:\n- config_name: small\n{files}dev.jsonl\n- config_name: large\n{files}other.jsonl\n---\n"
    (folder / "README.md").write_text(card)
    with serving(tmp_path / "cache") as hub:
        monkeypatch.setattr(datasets.config, "HF_ENDPOINT", hub.url)
        monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
        monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "sets")
        hub.add("curator/questions", folder)
        files = data_files(["hub:curator/questions:small:validation"], ["question=query"])
    assert [question.body for question in read_questions(files)] == ["Why?"]


def test_missing_public_data_says_where_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setenv("BIOMEDQA_DATA", str(tmp_path))
    with pytest.raises(ValueError, match="is not there.*participants-area.bioasq.org"):
        data_files(["$BIOMEDQA_DATA/bioasq/golden/8B*.json"])
