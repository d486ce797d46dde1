"""Training the evidence reader and the field extractor."""

import json
import random

import pytest
import tiny
from transformers import pipeline

from biomedqa import FieldExtractor
from biomedqa.data.documents import Document
from biomedqa.data.evidence_files import Cited, EvidenceData, LabelledQuestion
from biomedqa.data.trial_labels import LabelledPaper, for_training, read_labelled
from biomedqa.metrics.cells import Marked, cell_f1
from biomedqa.training.evidence_papers import HeldOut
from biomedqa.training.extraction_task import variant
from biomedqa.training.recipe import load_recipe
from biomedqa.training.run import train

DRUGS = ["warfarin", "aspirin", "heparin", "imatinib", "insulin", "metformin"]
LOOP = {
    "precision": "fp32",
    "lora_rank": 0,
    "train_embeddings": True,
    "encoder_lr": 1e-2,
    "head_lr": 2e-2,
    "patience": 9,
}


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def spans(text, **fields):
    places = ((name, text.index(words), words) for name, own in fields.items() for words in own)
    return {"text": text, "spans": [{"field": name, "start": at, "end": at + len(words)} for name, at, words in places]}


@pytest.mark.parametrize(
    "recipe, figure", [("evidence-starter", "stance_accuracy"), ("yesno-starter", "pubmedqa_accuracy")]
)
def test_the_evidence_network_learns_stances(bert, tmp_path, recipe, figure):
    def questions(name, drugs):
        rows = {
            f"{DRUGS.index(drug)}{number}": {
                "QUESTION": f"Is {drug} a drug {number}?",
                "LABELS": ["METHODS"],
                "CONTEXTS": [f"The mice were treated with {drug} in a trial."],
                "LONG_ANSWER": f"The {drug} "
                + ("is a drug for the lung disease." if number % 2 else "was not, no, not a drug."),
                "final_decision": "yes" if number % 2 else "no",
            }
            for drug in drugs
            for number in range(8)
        }
        return write_rows(tmp_path / f"{name}.json", [rows])

    files = {"train": questions("train", DRUGS[:5]), "dev": questions("dev", DRUGS[5:]), "test": []}
    model = train(
        load_recipe(recipe, encoder=bert, output=str(tmp_path / "run"), **files | LOOP | {"epochs": 4, "batch_size": 4})
    )
    assert model.config.provenance["scores"][0]["metrics"][figure] == 1


def test_a_dev_paper_is_known_in_another_corpus():
    sentence = "Zorbamine halved the number of attacks of gout among older adults who took it daily for a year."
    dev = EvidenceData([LabelledQuestion("bioasq", "Why?", (Cited(Document("1", "A.", sentence), ()),))])
    papers = [Document("", "B.", sentence.upper()), Document("1", "C.", ""), Document("2", "D.", "Other.")]
    assert HeldOut(dev).remove_from(EvidenceData(papers=papers)).papers == papers[2:]


def test_the_mapping_from_a_corpus(tmp_path):
    text = "In a randomised trial, 90 adults had zorbamine (n = 44) or usual care (n = 46) for nausea."
    fields = {"total-participants": ["90"], "intervention-participants": ["44"], "control-participants": ["46"]}
    [paper] = read_labelled(write_rows(tmp_path / "a.jsonl", [spans(text, condition=["nausea"], **fields)]))
    found = {name: [text[start:end] for start, end in own] for name, own in for_training(paper).fields.items()}
    assert "condition" not in found and "dose" not in found and found["comparator"] == []
    assert (found["sample_size"], found["study_design"]) == (["90"], ["randomised trial"])
    assert found["arms"][1] == "usual care (n = 46)"


def test_cell_f1_counts_filled_cells_and_gold_cells():
    marks = [Marked("a", True, 0.9, True), Marked("a", True, None, False), Marked("a", False, 0.3, False)]
    assert (cell_f1(marks), cell_f1(marks, 0.5)) == ({"a": 0.5}, {"a": pytest.approx(2 / 3)})


def test_the_extractor_learns_a_users_own_field(bert, tmp_path):
    rows = [
        spans(f"{number} mice " + "in a " * (number % 3) + f"trial of {drug}.", drug=[drug])
        for drug in DRUGS
        for number in range(6)
    ]
    files = {"train": write_rows(tmp_path / "a.jsonl", rows), "dev": [], "test": [], "output": str(tmp_path / "run")}
    train(
        load_recipe(
            "extraction-starter", encoder=bert, field_names=["drug"], wordings=200, **files | LOOP | {"epochs": 8}
        )
    )
    assert (
        pipeline("extraction", model=files["output"])(context="7 mice in a trial of aspirin.")["drug"]["answer"]
        == "aspirin"
    )


def test_adapting_learns_a_new_column_from_corrections(bert, tmp_path):
    tiny.reader(FieldExtractor, bert, field_names=["dose"]).save_pretrained(tmp_path / "start")
    papers = [
        {"pmid": number + 1, "title": f"Trial {number}.", "abstract": f"The mice were treated with {drug}."}
        for number, drug in enumerate(DRUGS * 4)
    ]
    cells = [
        {"paper": {"pmid": paper["pmid"]}, "column": "Drug", "review": "corrected", "answer": drug}
        for paper, drug in zip(papers, DRUGS * 4, strict=True)
    ]
    columns = [{"name": "Drug", "question": "What did the mice get?"}]
    corrections = {"format": "biomedqa-corrections", "version": 1, "columns": columns, "cells": cells}
    files = {
        "train": write_rows(tmp_path / "c.json", [corrections]),
        "papers": write_rows(tmp_path / "p.jsonl", papers),
    }
    train(
        load_recipe("extract-adapt", start_from=str(tmp_path / "start"), output=str(tmp_path / "run"), **files | LOOP)
    )
    row = pipeline("extraction", model=tmp_path / "run")(
        context="Trial 7. The mice were treated with insulin.", columns=["What did the mice get?"]
    )
    assert (row["What did the mice get?"]["answer"], row["What did the mice get?"]["field"]) == ("insulin", "Drug")


def test_a_variant_keeps_each_label_on_its_own_words():
    text = "Gout is common. We gave zorbamine to 120 adults. It was cheap. Pain fell. Rash came in 7. We thank them."
    labels = {"size": "120 adults", "across": "fell. Rash", "drug": "zorbamine"}
    fields = {name: [(text.index(said), text.index(said) + len(said))] for name, said in labels.items()}
    variants = [variant(LabelledPaper(text, fields | {"absent": []}), random.Random(seed)) for seed in range(30)]
    for one in variants:
        found = {name: [one.text[start:end] for start, end in spans] for name, spans in one.fields.items()}
        assert found.pop("size")[0][2:] == "0 adults"
        assert found == {"across": ["fell. Rash"], "drug": ["zorbamine"], "absent": []}
    assert len({len(one.text) for one in variants}) > 3 and not all("120" in one.text for one in variants)
