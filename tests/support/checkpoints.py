"""A tiny model of every class, and one question for each task."""

import pytest
import tiny
from tiny_bart import save_bart

from biomedqa.registry import MODELS, TASKS

PASSAGES = [
    "Imatinib inhibits the kinase, and TNF-α fell in treated mice. Aspirin does not.",
    "In the trial, warfarin raised the risk of bleeding. " * 8 + "Heparin and imatinib did not.",
]
QUESTIONS = {task: {"question": "Which drug inhibits the kinase?", "context": PASSAGES} for task in TASKS} | {
    "cloze-qa": {
        "question": "XXXX causes bleeding.",
        "context": " ".join(PASSAGES),
        "candidates": ["warfarin", "aspirin", "heparin", "imatinib"],
    }
}
_SMALL = {"gru_size": 4, "mlp_size": 4, "head_size": 4, "max_answer_tokens": 6, "threshold": 0.01}


def small_reader(kind, encoder):
    names = MODELS[kind].config_class.setting_names()
    model = tiny.reader(MODELS[kind], encoder, **{name: value for name, value in _SMALL.items() if name in names})
    # These heads start at zero, where every input would get the same scores.
    for head in {"evidence-reader": ["head", "marks"], "yesno-voter": ["head"], "field-extractor": ["spans"]}.get(
        kind, ()
    ):
        getattr(model, head).weight.data.normal_()
    return model


def every_model(folder):
    bert, roberta = (tiny.save_encoder(family, folder / family) for family in ("bert", "roberta"))
    encoders = dict.fromkeys(MODELS, bert) | {"answer-generator": save_bart(folder / "bart")}
    models = {kind: small_reader(kind, encoders[kind]) for kind in MODELS if kind != "weighted-ensemble"}
    # Members with different tokenizers, as in the paper.
    members = models["aoa-reader"], small_reader("scibert-max-reader", roberta)
    ensemble = MODELS["weighted-ensemble"].from_members(*members, trained=True, mlp_size=4)
    ensemble.weighting[-1].weight.data.fill_(0.5)
    return models | {"weighted-ensemble": ensemble}


def answer(pipe):
    return pipe([QUESTIONS[pipe.task_name]])[0]


def answer_of(model):
    return answer(TASKS[model.config.task].pipeline(model, device="cpu"))


def raw_scores(model, question):
    """The start of each of the network's outputs. A random generator writes nothing, so it gives its loss."""
    generates = model.config.model_type == "answer-generator"
    output = model(**model.processor([question | {"ideal_answer": PASSAGES[0]}], with_labels=generates))
    return {name: values.flatten()[:12].tolist() for name, values in output.items()}


def close_to(value, tolerance=1e-5):
    """An answer that compares equal to any whose scores are within rounding of its own."""
    if isinstance(value, dict):
        return {key: close_to(item, tolerance) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [close_to(item, tolerance) for item in value]
    return pytest.approx(value, abs=tolerance) if isinstance(value, float) else value


def files_of(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def snippet(card):
    return card.split("```python\n")[1].split("```")[0]
