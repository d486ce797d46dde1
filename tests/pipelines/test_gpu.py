"""These run where there is a CUDA GPU, and skip elsewhere."""

import pytest
import tiny
import torch
from cloze_samples import FILLER, PLAIN, ROW, drug_questions, scores, write_lines
from transformers import pipeline

from biomedqa.registry import TASKS
from biomedqa.training.recipe import load_recipe
from biomedqa.training.run import train
from biomedqa.training.trainer import training_arguments

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
TOLERANCES = [("fp32", 2e-3), ("fp16", 1e-2), ("bf16", 5e-2)]


@pytest.mark.parametrize(("precision", "tolerance"), TOLERANCES)
@pytest.mark.parametrize("model_class", TASKS["cloze-qa"].models)
def test_cloze_scores_match_the_cpus(encoder, model_class, precision, tolerance):
    model, items = tiny.reader(model_class, encoder), [ROW, PLAIN | {"context": FILLER * 30 + PLAIN["context"]}]
    expected = pipeline("cloze-qa", model=model, device="cpu")(items)
    answers = pipeline("cloze-qa", model=model, device="cuda", precision=precision)(items)
    for answer, on_cpu in zip(answers, expected, strict=True):
        assert scores(answer) == pytest.approx(scores(on_cpu), abs=tolerance)


@pytest.mark.parametrize(("precision", "tolerance"), TOLERANCES)
@pytest.mark.parametrize("task", ["factoid-qa", "yesno-qa", "ideal-answer"])
def test_bioasq_scores_match_the_cpus(bert, task, precision, tolerance):
    model = tiny.reader(TASKS[task].models[0], bert)
    item = {"question": "which drug causes bleeding?", "context": [PLAIN["context"], FILLER]}
    expected = pipeline(task, model=model, device="cpu")(item)["score"]
    assert pipeline(task, model=model, device="cuda", precision=precision)(item)["score"] == pytest.approx(
        expected, abs=tolerance
    )


def test_mixed_precision_is_the_default(tmp_path):
    arguments = training_arguments(load_recipe("aoa-paper"), tmp_path)
    assert arguments.bf16 or arguments.fp16


@pytest.mark.parametrize("precision", ["fp16", "bf16"])
@pytest.mark.parametrize("name", ["ensemble-cpu", "mention-starter"])
def test_readers_learn_in_half_precision(bert, tmp_path, name, precision):
    (tmp_path / "recipe.yaml").write_text(f"extends: {name}\nstages: [{{}}]\n")
    data = {
        split: write_lines(tmp_path / f"{split}.jsonl", drug_questions(128, seed))
        for seed, split in enumerate(["train", "dev"])
    }
    rates = {"encoder_lr": 1e-2, "head_lr": 1e-2, "epochs": 4, "batch_size": 8, "holdout": 0.25, "lora_rank": 4}
    model = train(
        load_recipe(
            tmp_path / "recipe.yaml", encoder=bert, precision=precision, output=str(tmp_path / "run"), **data, **rates
        )
    )
    assert model.device.type == "cuda"
    assert model.config.provenance["scores"][0]["metrics"]["accuracy"] >= 0.9
