"""Losses, training runs and the re-ranker of the factoid and list readers."""

import json
import logging
import random

import numpy as np
import pytest
import tiny
import torch

from biomedqa import ListReader, SpanReader
from biomedqa.hub.loading import load_pipeline
from biomedqa.modeling.answer_ranking import FEATURES, Forms
from biomedqa.training.recipe import load_recipe
from biomedqa.training.reranker import fit_reranker
from biomedqa.training.run import train
from biomedqa.training.task import task_class

DRUGS = ["warfarin", "aspirin", "heparin", "imatinib", "insulin", "metformin"]
FILLERS = ["mice", "cells", "patients", "dose", "trial", "risk", "stroke"]


def labelled(context, *answers):
    mentions = [[{"start": start, "end": start + len(text)} for text, start in answer] for answer in answers]
    return {"question": "which", "context": context, "answers": mentions}


def test_the_span_loss_sums_over_mentions_and_teaches_no_answer(bert):
    model = tiny.reader(SpanReader, bert)
    items = [labelled("lung cancer or lung cancer", [("lung cancer", 0), ("lung cancer", 15)]), labelled("mice fell")]
    output = model(**model.processor(items, with_labels=True))
    # [CLS] which [SEP] lung cancer o ##r lung cancer [SEP], then [CLS] which [SEP] mice fell [SEP]
    one = output.span_logits[[0, 3, 4, 5, 6, 7, 8]].softmax(0)
    two = output.span_logits[[10, 13, 14]].softmax(0)
    expected = -(one[1, 0] * one[2, 1] + one[5, 0] * one[6, 1]).log() - two[0].prod().log()
    assert output.loss.item() == pytest.approx(expected.item() / 4, abs=1e-5)


@pytest.mark.parametrize(("method", "expected"), [("bio", "OBIBO"), ("io", "OIIIO")])
def test_tags(bert, method, expected):
    model = tiny.reader(ListReader, bert, method=method)
    item = labelled("in lung cancer stroke fell", [("cancer", 8)], [("lung cancer", 3)], [("stroke", 15)])
    tags = model.processor([item], with_labels=True)["tags"].tolist()
    assert "".join(model.config.tags[tag] if tag >= 0 else "-" for tag in tags) == f"---{expected}-"


def test_only_the_windows_that_hold_an_answer_are_labelled_with_it(encoder):
    processor = tiny.reader(SpanReader, encoder).processor
    batch = processor([labelled("mice " * 200 + "imatinib", [("imatinib", 1000)])], with_labels=True)
    *empty, (first, last) = batch["mention_spans"].tolist()
    starts = batch["window_lengths"].cumsum(0) - batch["window_lengths"]
    assert empty == [[start, start] for start in starts[:-1].tolist()] != []
    shown = processor.tokenizer.convert_ids_to_tokens(batch["input_ids"][first : last + 1].tolist())
    assert "".join(shown).lstrip("Ġ") == "imatinib"


def write_questions(path, kind, numbers):
    """Questions whose answers are the drugs in their passages."""
    items = []
    for number in numbers:
        rng = random.Random(number)
        drugs = rng.sample(DRUGS, 1 if kind == "factoid" else 2)
        words = [f"{word} in" for word in rng.sample(FILLERS, 3) + drugs]
        snippets = [{"text": " ".join(rng.sample(words, len(words)))}]
        item = {"id": f"q{number}", "type": kind, "body": f"which {number}", "snippets": snippets}
        items.append(item | {"exact_answer": [[drug] for drug in drugs]})
    path.write_text(json.dumps({"questions": items}))
    return str(path)


def small_recipe(kind, bert, folder, **settings):
    files = {"train": write_questions(folder / "train.json", kind, range(65)), "test": []}
    files["dev"] = write_questions(folder / "dev.json", kind, range(64, 76))
    loop = {"epochs": 5, "encoder_lr": 2e-2, "head_lr": 2e-2, "lora_rank": 0, "train_embeddings": True, "batch_size": 8}
    fixed = {"encoder": bert, "encoder_revision": None, "corrections": None, "precision": "fp32", "near_misses": 0}
    return load_recipe(f"{kind}-starter", **files | loop | fixed | {"output": str(folder / "run")} | settings)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [("factoid", {}), ("list", {"method": "io"}), ("list", {"method": "start-end"}), ("list", {"method": "combined"})],
)
def test_training_learns_and_reports(kind, settings, bert, tmp_path, caplog):
    caplog.set_level(logging.INFO, "biomedqa")
    torch.manual_seed(0)
    model = train(small_recipe(kind, bert, tmp_path, **settings))
    scores = model.config.provenance["scores"][0]["metrics"]
    assert scores["factoid_mrr" if kind == "factoid" else "list_f1"] > 0.85
    assert "recur in the dev or test data (q64)" in caplog.text
    assert "Questions: 64 of 64 used" in caplog.text
    pipe = load_pipeline(tmp_path / "run")
    assert pipe.model.config.settings() == model.config.settings()
    assert (pipe.model.config.reranker is not None) == ("Re-ranker: kept" in caplog.text)
    assert pipe(question="which 3", context="mice in heparin in dose in")["answers"][0]["answer"] == "heparin"


def test_corrections_reach_training_data_only(bert, tmp_path):
    (tmp_path / "fix.tsv").write_text("q_id\tnew_answer\tdrop\nq0\t['in']\t\nq1\t\t1\nq70\t['in']\t\nq71\t\t1\n")
    recipe = small_recipe("factoid", bert, tmp_path, corrections=str(tmp_path / "fix.tsv"))
    task = task_class(recipe.model)(recipe, tiny.reader(SpanReader, bert))
    first, second = task.train_items()[:2]
    assert {first["context"][mention["start"] : mention["end"]] for mention in first["answers"][0]} == {"in"}
    assert second["question"] == "which 2"
    assert len(task.dev) == 12
    assert all(question.exact_answer[0][0] in DRUGS for question in task.dev)


@pytest.mark.parametrize("exclusive", [True, False])
def test_the_reranker_recovers_known_weights(exclusive):
    rng = np.random.default_rng(0)
    true = np.array([{"bias": -1.0, "form_mass": 1.0, "long_form": 2.0}.get(name, 0.0) for name in FEATURES])
    questions = []
    for _ in range(1500):
        features = rng.normal(size=(3, len(FEATURES)))
        features[:, FEATURES.index("bias")] = 1
        odds = np.exp(features @ true)
        if exclusive:
            right = np.arange(3) == rng.choice(4, p=np.append(odds, 1) / (odds.sum() + 1))
        else:
            right = rng.random(3) < odds / (1 + odds)
        gold = [[text for text, is_right in zip("ABC", right, strict=True) if is_right]]
        questions.append((Forms(list("abc"), np.arange(3), features), gold))
    weights = fit_reranker(questions, exclusive)
    assert list(weights.values()) == pytest.approx(true.tolist(), abs=0.25)
    shifted = fit_reranker(questions[:300], exclusive, weights | {"bias": 0.0}, free=["bias"])
    assert shifted == pytest.approx(weights | {"bias": shifted["bias"]})
    assert shifted["bias"] == pytest.approx(-1, abs=0.4)


def test_other_corrections_under_the_same_name_are_another_run(bert, tmp_path):
    (tmp_path / "fix.tsv").write_text("q_id\tdrop\nq1\t1\n")
    recipe = small_recipe("factoid", bert, tmp_path, corrections=str(tmp_path / "fix.tsv"), epochs=1)
    assert train(recipe).config.provenance["stages"][0]["settings"]["corrections"] == "fix.tsv"
    (tmp_path / "fix.tsv").write_text("q_id\tdrop\nq2\t1\n")
    with pytest.raises(ValueError, match=r"other settings or data \(corrections\)"):
        train(recipe)


@pytest.mark.parametrize("kind", ["factoid", "list"])
def test_divergence_in_the_last_step_is_found_before_dev_is_read(kind, bert, tmp_path):
    with pytest.raises(ValueError, match="Training diverged"):
        train(small_recipe(kind, bert, tmp_path, encoder_lr=1e30, head_lr=1e30, warmup=0, epochs=1, max_examples=8))
