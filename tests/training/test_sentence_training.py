"""Training the yes/no and ideal-answer models from BioASQ files."""

import json
import logging

import pytest
from tiny_bart import save_bart
from transformers import pipeline

from biomedqa.training.recipe import load_recipe
from biomedqa.training.run import train

DRUGS = ["warfarin", "aspirin", "heparin", "imatinib", "insulin", "metformin"]
WORKS, FAILS = "reduces stroke risk", "causes lung cancer"


def question(drug, works, suffix):
    finding = f"The drug {drug} {WORKS if works else FAILS}."
    return {
        "id": f"{drug}{works}{suffix}",
        "type": "yesno",
        "body": f"Is {drug} {'a drug' if works else 'not a gene target'}{suffix}?",
        "snippets": [
            {"text": text} for text in (finding, f"The mice in the trial fell with {drug}.")[:: 2 * works - 1]
        ],
        "exact_answer": "yes" if works else "no",
        "ideal_answer": finding,
    }


@pytest.fixture
def settings(tmp_path):
    splits = {"train": DRUGS[:5], "dev": DRUGS[4:]}
    for split, drugs in splits.items():
        questions = [question(drug, works, suffix) for drug in drugs for works in (0, 1) for suffix in ("", " in mice")]
        questions.append({"id": f"{split} bare", "type": "yesno", "body": f"Is {split} bare?"})
        (tmp_path / f"{split}.json").write_text(json.dumps({"questions": questions}))
    files = {split: str(tmp_path / f"{split}.json") for split in splits}
    loop = {"precision": "fp32", "lora_rank": 0, "train_layers": "all", "train_embeddings": True, "patience": 9}
    loop |= {"encoder_lr": 1e-2, "head_lr": 5e-3}
    return files | loop | {"output": str(tmp_path / "run"), "test": [], "encoder_revision": None, "batch_size": 4}


def dev_figures(model):
    return model.config.provenance["scores"][0]["metrics"]


def test_yesno_learns_and_reports_its_data(bert, settings, caplog):
    with caplog.at_level(logging.INFO, "biomedqa"):
        model = train(
            load_recipe("yesno-cpu", encoder=bert, **settings | {"epochs": 8, "near_misses": 0.2, "unrelated": 0.1})
        )
    assert "dropped 4 training questions that recur" in caplog.text
    assert "16 of 17 used; dropped 1 with no passages" in caplog.text
    assert "Training on 16 yes, 16 no" in caplog.text
    assert dev_figures(model)["yesno_macro_f1"] == 1
    assert model.config.temperature != 1


def test_the_ranker_learns(bert, settings):
    train(
        load_recipe(
            "ideal-starter", encoder=bert, **settings | {"epochs": 4, "with_distractors": 0.2, "relevance_margin": None}
        )
    )
    pipe = pipeline("ideal-answer", model=settings["output"])
    for item in (question("metformin", works, "") for works in (0, 1)):
        context = [snippet["text"] for snippet in item["snippets"]]
        assert pipe(question=item["body"], context=context)["answer"] == item["ideal_answer"]


def test_the_generator_learns(settings, tmp_path):
    changes = {
        "epochs": 8,
        "patience": 8,
        "train_embeddings": True,
        "encoder_lr": 1e-2,
        "max_answer_tokens": 16,
        "batch_size": 2,
    }
    train(load_recipe("generator-cpu", encoder=save_bart(tmp_path / "bart"), **settings | changes))
    result = pipeline("ideal-answer", model=settings["output"])(
        question="Is aspirin a drug?", context=f"The drug aspirin {WORKS}.", exact_answer="yes"
    )
    assert result["generated"]
    assert result["answer"].startswith("The drug")


@pytest.mark.parametrize("recipe", ["yesno-paper", "ideal-starter", "generator-cpu"])
def test_a_run_that_diverges_is_an_error(recipe, bert, settings, tmp_path):
    encoder = save_bart(tmp_path / "bart") if recipe == "generator-cpu" else bert
    with pytest.raises(ValueError, match="Training diverged"):
        train(load_recipe(recipe, encoder=encoder, **settings | {"encoder_lr": 1e30, "head_lr": 1e30}))
