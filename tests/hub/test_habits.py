"""What people type for any transformers model, for every class and pipeline."""

import copy
import logging
import pickle

import numpy as np
import pandas
import pytest
import tiny
import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState
from checkpoints import PASSAGES, QUESTIONS, answer_of, close_to, every_model
from cloze_samples import drug_questions
from datasets import Dataset
from transformers import AutoModel, TrainingArguments, pipeline
from transformers.pipelines.pt_utils import KeyDataset

from biomedqa import MentionReader
from biomedqa.hub.trainer import ReaderTrainer
from biomedqa.registry import MODELS, TASKS
from biomedqa.training.recipe import load_recipe
from biomedqa.training.task import task_class

GOLD = {
    "cloze-qa": {"answer": "warfarin"},
    "factoid-qa": {"context": PASSAGES[0], "answers": [[{"start": 0, "end": 8}]]},
    "list-qa": {"context": PASSAGES[0], "answers": [[{"start": 0, "end": 8}]]},
    "yesno-qa": {"answer": "yes"},
    "ideal-answer": {"ideal_answer": PASSAGES[0], "rouge": lambda sentence: (0.5, 0.5, 0.5)},
    "evidence": {"sentences": [{"passage": 0, "start": 0, "end": 20, "relevant": True}]},
    "extraction": {"context": PASSAGES[0], "spans": {"intervention": [{"start": 0, "end": 8}]}},
}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return every_model(tmp_path_factory.mktemp("habits"))


@pytest.fixture(params=MODELS)
def model(request, models):
    return copy.deepcopy(models[request.param]).eval()


def labelled(model):
    item = QUESTIONS[model.config.task] | GOLD[model.config.task]
    return model.processor([item], with_labels=True, return_tensors="pt")


def test_processor_takes_keywords_and_its_batch_moves(model):
    batch = model.processor(**QUESTIONS[model.config.task], return_tensors="pt", padding=True)
    assert batch.keys() == model.processor([QUESTIONS[model.config.task]]).keys()
    moved = batch.to("meta")
    assert all(one.is_meta for one in moved.values() if isinstance(one, torch.Tensor))


def test_output_options(model):
    plain = model(**labelled(model))
    output = model(**labelled(model), output_attentions=True, output_hidden_states=True)
    torch.testing.assert_close(output.loss, plain.loss)
    assert len(output.hidden_states) > len(output.attentions) > 0
    torch.testing.assert_close(output.attentions[0].sum(-1), torch.ones(output.attentions[0].shape[:-1]))
    as_tuple = model(**labelled(model), return_dict=False)
    assert isinstance(as_tuple, tuple) and as_tuple[0] == plain.loss


def test_the_papers_explanations(models):
    aoa, ensemble = (models[kind].eval() for kind in ("aoa-reader", "weighted-ensemble"))
    attention = aoa(**labelled(aoa), output_attentions=True).context_attention
    assert attention.sum().item() == pytest.approx(1, abs=1e-4)
    weights = ensemble(**labelled(ensemble), output_attentions=True).member_weights
    assert weights.shape[-1] == 2 and weights.isfinite().all()


def test_gradient_checkpointing_gives_the_same_gradients(model):
    def gradients():
        torch.manual_seed(0)
        model.train().zero_grad()
        model(**labelled(model)).loss.backward()
        return {name: one.grad.clone() for name, one in model.named_parameters() if one.grad is not None}

    expected = gradients()
    model.gradient_checkpointing_enable()
    assert model.is_gradient_checkpointing and expected
    torch.testing.assert_close(gradients(), expected)


def test_resized_model_saves_and_loads(model, tmp_path):
    model.processor.tokenizer.add_tokens(["zorbamine"])
    model.resize_token_embeddings(size := model.get_input_embeddings().num_embeddings + 8, mean_resizing=False)
    model.save_pretrained(tmp_path)
    loaded = AutoModel.from_pretrained(tmp_path)
    assert loaded.get_input_embeddings().num_embeddings == size and answer_of(loaded) == close_to(answer_of(model))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision(model, tmp_path, dtype):
    model.save_pretrained(tmp_path)
    half = AutoModel.from_pretrained(tmp_path, dtype=dtype)
    assert {one.dtype for one in half.parameters()} == {dtype}
    assert half(**labelled(half)).loss.item() == pytest.approx(model(**labelled(model)).loss.item(), rel=0.15)
    assert type(answer_of(half)) is type(answer_of(model))


def test_options_outlast_accelerates_mixed_precision(models):
    model = copy.deepcopy(models["mention-reader"])
    AcceleratorState._reset_state(True)
    try:
        accelerator = Accelerator(mixed_precision="bf16", cpu=True)
        model = accelerator.unwrap_model(accelerator.prepare(model), keep_fp32_wrapper=False)
    finally:
        AcceleratorState._reset_state(True)
    assert isinstance(model(**labelled(model), return_dict=False), tuple)


def test_pipeline_takes_columns_and_data_sets(model):
    task = model.config.task
    pipe = pipeline(task, model=model, device="cpu")
    item = {name: value for name, value in QUESTIONS[task].items() if name in pipe.field_names}
    item["context"] = " ".join(PASSAGES)
    rows = [item, item | {"context": item["context"][80:] + " Aspirin."}]
    expected, data = close_to(pipe(rows), 1e-4), Dataset.from_list(rows)
    assert pipe(**data.to_dict()) == expected
    assert list(pipe(data)) == list(pipe(pandas.DataFrame(rows))) == expected
    shared = {name: value for name, value in item.items() if name != "context"}
    assert list(pipe(KeyDataset(data, "context"), **shared)) == expected


def test_adapter_names_its_task_and_a_starter_gives_no_notice(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("transformers"), "propagate", True)
    task = TASKS["cloze-qa"]
    assert pipeline(model=str(task.starter))(task.example) == pipeline("cloze-qa")(task.example)
    assert "No model was supplied" not in caplog.text
    model = AutoModel.from_pretrained(task.starter, output_hidden_states=True)
    assert len(model(**model.processor([task.example])).hidden_states) == 7


def test_trainer_takes_metrics_and_a_model_init_and_predicts(bert, tmp_path):
    def accuracy(given):
        return {"accuracy": float(np.mean(given.predictions.argmax(1) == given.label_ids))}

    settings = {"eval_strategy": "epoch", "save_strategy": "epoch", "metric_for_best_model": "accuracy"}
    arguments = TrainingArguments(tmp_path, num_train_epochs=2, use_cpu=True, load_best_model_at_end=True, **settings)
    dev = drug_questions(8, 1)
    trainer = ReaderTrainer(
        model_init=lambda: MentionReader.from_encoder(bert),
        args=arguments,
        train_dataset=drug_questions(16),
        eval_dataset=dev,
        compute_metrics=accuracy,
    )
    trainer.train()
    answers = pipeline("cloze-qa", model=trainer.model)(dev)
    right = np.mean([answer["answer"] == row["answer"] for answer, row in zip(answers, dev, strict=True)])
    assert trainer.predict(dev).metrics["test_accuracy"] == trainer.state.best_metric == right


def test_collator_does_not_hold_the_model(bert):
    model = tiny.reader(MentionReader, bert)
    task = task_class("mention-reader")(load_recipe("mention-adapt"), model)
    assert b"torch.nn" not in pickle.dumps(task.collator())
