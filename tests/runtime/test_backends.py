import gzip

import numpy as np
import pytest
import tiny
import torch
from checkpoints import QUESTIONS, close_to
from transformers import AutoModel, DebertaV2Config, pipeline

from biomedqa import MentionReader
from biomedqa.hub.loading import load_pipeline
from biomedqa.modeling.encoders import Packed, read_with_torch, using
from biomedqa.registry import TASKS
from biomedqa.runtime import backends, onnx_export, onnx_graphs, onnx_session
from biomedqa.runtime.onnx_weights import rounded

QUESTION = QUESTIONS["cloze-qa"]


@pytest.fixture
def model(bert):
    return tiny.reader(MentionReader, bert).eval()


def answer(model, precision, items=QUESTION):
    return pipeline("cloze-qa", model=model, device="cpu", precision=precision)(items)


def scores(result):
    return {one["answer"]: one["score"] for one in result["ranking"]}


def session_of(model, int8):
    return getattr(backends._states[int8].get(model.encoder), "session", None)


def test_fp32_hands_over_to_onnx_and_gives_the_same_answers(model, monkeypatch):
    exact = answer(model, "fp32")
    assert session_of(model, False) is None
    monkeypatch.setattr(backends, "_BEFORE_OPENING", -1)
    monkeypatch.setattr(backends, "_BEFORE_EXPORTING", -1)
    assert answer(model, "fp32") == close_to(exact)
    assert isinstance(session_of(model, False), onnx_session.Session)


def test_debertas_graph_gives_torchs_states_at_near_and_far_distances():
    shape = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    distances = {"relative_attention": True, "position_buckets": 32, "pos_att_type": ["p2c", "c2p"]}
    config = DebertaV2Config(**shape, **distances, vocab_size=9, share_att_key=True, initializer_range=0.3)
    torch.manual_seed(0)
    network, ids = AutoModel.from_config(config).eval().requires_grad_(False), torch.randint(9, (99,))
    session = onnx_session.Session(network, onnx_export.export(network, False), False, ids)
    packed = Packed(ids, torch.zeros_like(ids), np.array([5, 24, 70]))
    torch.testing.assert_close(
        session(network, packed).states, read_with_torch(network, packed).states, atol=1e-4, rtol=0
    )


def test_rounded_weights_cannot_overflow_the_sums_of_avx2():
    torch.manual_seed(0)
    steps = rounded(torch.nn.Linear(64, 32))["steps"].int()
    assert 255 * (steps[::2] + steps[1::2]).abs().max() < 2**15 and steps.abs().max() >= 63


def test_int8_is_close_and_does_not_depend_on_the_batch(model):
    other = QUESTION | {"context": "Warfarin!!! aspirin heparin imatinib 9 9 9."}
    alone, exact = answer(model, "int8"), answer(model, "fp32")
    assert scores(alone) != scores(exact) and scores(alone) == close_to(scores(exact), 0.03)
    assert answer(model, "int8", [other, QUESTION, other])[1] == close_to(alone, 1e-6)


def test_auto_is_exact_until_the_model_has_passed_the_check(model):
    assert answer(model, "auto") == answer(model, "fp32")
    model.config.provenance["int8_check"] = {"passed": True}
    assert answer(model, "auto") == answer(model, "int8") != answer(model, "fp32")


def test_changed_weights_are_never_answered_from_an_old_session(model):
    before = answer(model, "int8")
    with torch.no_grad():
        model.encoder.encoder.layer[1].output.dense.weight.mul_(-3)
    assert scores(answer(model, "int8")) == close_to(scores(answer(model, "fp32")), 0.03)
    assert scores(answer(model, "int8")) != close_to(scores(before), 1e-4)


def test_graph_is_made_once_holds_no_weights_and_is_remade_if_damaged(bert, model, monkeypatch):
    expected = answer(model, "int8")
    path = onnx_graphs.cache_folder() / onnx_graphs.graph_name(model.encoder, True)
    graph = gzip.decompress(path.read_bytes())
    assert model.encoder.embeddings.position_embeddings.weight.detach().numpy().tobytes() not in graph
    exports = []
    monkeypatch.setattr(onnx_export, "export", lambda *_: exports.append(1) or graph)
    assert answer(tiny.reader(MentionReader, bert).eval(), "int8") == expected and not exports
    path.write_bytes(path.read_bytes()[:100])
    assert answer(tiny.reader(MentionReader, bert).eval(), "int8") == expected and exports


@pytest.mark.parametrize("task", TASKS)
def test_shipped_graphs_fit_the_starters(task):
    pipe = load_pipeline(task, device="cpu")
    assert "int8_check" in pipe.model.config.provenance
    checked = []

    def check(network, packed):
        for int8 in (False, True):
            assert (onnx_graphs.SHIPPED / onnx_graphs.graph_name(network, int8)).exists()
            backends._check(network, backends._open(network, int8, packed.input_ids[:30], False), int8)
        checked.append(network)
        return read_with_torch(network, packed)

    with torch.no_grad(), using(check):
        pipe.model(**pipe.processor([TASKS[task].example]))
    assert checked
