import json
from statistics import fmean, stdev

import pytest
import tiny
from cloze_samples import drug_questions
from datasets import Dataset
from transformers import AutoModelForSequenceClassification, pipeline

from biomedqa.inference.submission import exact_answer
from biomedqa.training.recipe import load_recipe
from biomedqa.training.run import train

SMALL = {"precision": "fp32", "cpu": True, "lora_rank": 0, "encoder_lr": 1e-2, "head_lr": 1e-2}


def test_seeds_from_a_data_set_with_other_columns_and_a_tracker(bert, tmp_path):
    data = {
        name: Dataset.from_list(drug_questions(16, at)).rename_column("context", "body")
        for at, name in enumerate(("train", "dev"))
    }
    settings = {"columns": {"context": "body"}, "seeds": [1, 2], "report_to": "tensorboard", "epochs": 1}
    train(load_recipe("mention-adapt", encoder=bert, output=str(tmp_path), **data, **settings, **SMALL))
    summary = json.loads((tmp_path / "seeds.json").read_text())
    scores = [own["accuracy"] for own in summary["seeds"].values()]
    assert summary["dev"]["accuracy"] == {"mean": fmean(scores), "standard_deviation": stdev(scores)}
    assert len({path.read_bytes() for path in tmp_path.glob("seed-*/model.safetensors")}) == 2
    assert len(list(tmp_path.rglob("events.out.tfevents.*"))) == 2


def test_student_follows_its_teacher_and_not_wrong_labels(bert, tmp_path):
    def accuracy(name, rows, **settings):
        data = {"train": Dataset.from_list(rows), "dev": Dataset.from_list(drug_questions(32, 1))}
        settings |= {"encoder": bert, "output": str(tmp_path / name), "epochs": 4, "batch_size": 8, "keep": "last"}
        model = train(load_recipe("mention-adapt", **data, **settings, **SMALL))
        return model.config.provenance["scores"][0]["metrics"]["accuracy"]

    rows = drug_questions(96)
    wrong = [row | {"answer": min(set(row["candidates"]) - {row["answer"]})} for row in rows]
    assert accuracy("teacher", rows) >= 0.9
    assert accuracy("student", wrong, teacher=str(tmp_path / "teacher"), teacher_weight=1) >= 0.9


@pytest.mark.parametrize("recipe", ["yesno-cpu", "yesno-adapt"])
def test_model_trained_on_maybe_answers_it(tmp_path, recipe):
    findings = {"yes": "Bleeding fell.", "no": "Stroke raised.", "maybe": "Mice treated."}

    def rows(drugs):
        return [
            {"question": f"Does {drug} {verb} {number}?", "context": f"{finding} {drug} {number}", "answer": answer}
            for drug in drugs
            for number in range(4)
            for verb, (answer, finding) in zip(("block", "treat", "inhibit"), findings.items(), strict=True)
        ]

    encoder = tiny.save_encoder("bert", tmp_path / "encoder", AutoModelForSequenceClassification, num_labels=3)
    data = {
        "train": Dataset.from_list(rows(["warfarin", "aspirin", "heparin"])),
        "dev": Dataset.from_list(rows(["insulin"])),
    }
    settings = {
        "encoder": encoder,
        "output": str(tmp_path / "run"),
        "test": [],
        "epochs": 10,
        "patience": 10,
        "keep": "last",
    }
    results = pipeline("yesno-qa", model=train(load_recipe(recipe, **data, **settings, **SMALL)))(rows(["insulin"]))
    assert {one["answer"] for one in results[2::3]} == {"maybe"} and "maybe" not in {
        one["answer"] for one in results[::3]
    }
    assert sum(results[2]["scores"].values()) == pytest.approx(1) and exact_answer("yesno", results[2]) in ("yes", "no")
