"""`from_encoder` on tiny folders with the quirks of real biomedical checkpoints."""

import json
import logging
import threading
from pathlib import Path

import fake_hub
import pytest
import tiny
import torch
from checkpoints import answer_of, close_to
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoModelForSequenceClassification, BertConfig, BertForPreTraining

from biomedqa import AnswerGenerator, MentionReader, SpanReader, YesNoClassifier
from biomedqa.modeling.encoder_loading import load_encoder

CASED = [*tiny.wordpiece_vocabulary(), "NO", "TNF", "Aspirin"]


def old_bert(folder, vocabulary=CASED, rename=str, tokenizer_config=None, **config):
    """As BioBERT is published: config.json with no model_type, vocab.txt, and a .bin of prefixed keys."""
    shape = {
        "vocab_size": len(vocabulary),
        "hidden_size": 16,
        "intermediate_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "max_position_embeddings": 80,
        "type_vocab_size": 2,
    }
    torch.manual_seed(1)
    network = BertForPreTraining(BertConfig(**shape))
    for parameter in network.parameters():
        parameter.data.normal_()
    folder.mkdir(exist_ok=True)
    weights = {rename(key): value for key, value in network.state_dict().items() if rename(key)}
    torch.save(weights, folder / "pytorch_model.bin")
    (folder / "config.json").write_text(json.dumps(shape | config))
    (folder / "vocab.txt").write_text("\n".join(vocabulary) + "\n", encoding="utf-8")
    if tokenizer_config is not None:
        (folder / "tokenizer_config.json").write_text(json.dumps(tokenizer_config))
    return network.bert.state_dict()


def assert_loaded(network, weights):
    loaded = network.base_model.state_dict()
    assert set(loaded) >= {key for key in weights if "pooler" not in key}
    assert [key for key, value in loaded.items() if key in weights and not torch.equal(value, weights[key])] == []


def pieces(model, text):
    (tokens,) = model.processor.windower.tokenize([text])
    return model.processor.tokenizer.convert_ids_to_tokens(tokens.ids.tolist())


@pytest.mark.parametrize("model_class", [MentionReader, SpanReader])
@pytest.mark.parametrize(
    "rename",
    [
        str,
        lambda key: key.removeprefix("bert."),
        lambda key: f"module.{key}",
        lambda key: key.replace("bert.", "model.text_encoder."),
        lambda key: key.replace("bert.", "encoder."),
        lambda key: key.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta"),
        lambda key: "" if "pooler" in key else key,
    ],
    ids=["bert.", "bare", "module.bert.", "wrapper", "encoder.", "gamma and beta", "no pooler"],
)
def test_every_weight_of_an_old_checkpoint_loads_and_survives_a_save(tmp_path, model_class, rename):
    weights = old_bert(tmp_path / "biobert", rename=rename)
    model = model_class.from_encoder(tmp_path / "biobert")
    assert_loaded(model.encoder, weights)
    model.save_pretrained(tmp_path / "saved")
    assert_loaded(AutoModel.from_pretrained(tmp_path / "saved").encoder, weights)


@pytest.mark.parametrize(
    ("vocabulary", "stated", "given", "lowered", "note"),
    [
        (CASED, None, None, False, "states none, and its vocabulary is cased. Text is read as written"),
        (CASED, {"model_max_length": 512}, None, False, "its vocabulary is cased"),
        (CASED[:-3], None, None, True, "its vocabulary is uncased. Text is lower-cased"),
        ([*CASED[:-3], "[E1]", "<S>", "ℝ"], None, None, True, "its vocabulary is uncased"),
        (CASED, {"do_lower_case": True}, None, True, "states do_lower_case=True, though its vocabulary is cased"),
        (CASED, {"do_lower_case": False}, None, False, None),
        (CASED, {"do_lower_case": True}, False, False, None),
        (CASED, None, True, True, None),
    ],
)
def test_casing_is_announced_and_survives_a_save(tmp_path, caplog, vocabulary, stated, given, lowered, note):
    old_bert(tmp_path / "encoder", vocabulary, tokenizer_config=stated)
    model = MentionReader.from_encoder(tmp_path / "encoder", lower_case=given)
    assert note in caplog.text if note else not caplog.text
    model.save_pretrained(tmp_path / "saved")
    for one in (model, AutoModel.from_pretrained(tmp_path / "saved")):
        assert one.config.lower_case is lowered
        assert pieces(one, "NO TNF") == (["no", "tnf"] if lowered else ["NO", "TNF"])
    assert ("text is lower-cased" in (tmp_path / "saved" / "README.md").read_text()) is lowered


def test_casing_that_only_tokenizer_json_states_is_honoured(tmp_path):
    old_bert(tmp_path)
    MentionReader.from_encoder(tmp_path, lower_case=True).processor.tokenizer.save_pretrained(tmp_path)
    (tmp_path / "tokenizer_config.json").unlink()
    assert pieces(MentionReader.from_encoder(tmp_path), "NO") == ["no"]


def test_vocabulary_with_windows_line_ends_reads_the_same(tmp_path):
    old_bert(tmp_path)
    path = tmp_path / "vocab.txt"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert pieces(MentionReader.from_encoder(tmp_path), "TNF inhibits") == ["TNF", "inhibits"]


def test_byte_level_tokenizer_refuses_to_lower_case(encoders):
    with pytest.raises(ValueError, match="casing .* is fixed"):
        MentionReader.from_encoder(encoders["roberta"], lower_case=True)


def test_length_limit_comes_from_the_model(encoder):
    model = tiny.reader(MentionReader, encoder)
    # RoBERTa's first two positions are spent on its padding id.
    limit = tiny.POSITIONS - 2 * (model.config.text_config.model_type == "roberta")
    assert model.config.window_length == model.processor.tokenizer.model_max_length == limit
    assert sum(entry["score"] for entry in answer_of(model)["ranking"]) == pytest.approx(1)


def test_each_family_gives_the_same_scores_after_a_save(encoder, tmp_path):
    model = tiny.reader(MentionReader, encoder)
    model.save_pretrained(tmp_path)
    assert answer_of(AutoModel.from_pretrained(tmp_path)) == close_to(answer_of(model))


@pytest.mark.parametrize(
    ("quirk", "message"),
    [
        ({"rename": lambda key: "" if "layer.1." in key else key}, "lacks 16 of the 37 weights .*encoder.layer.1"),
        ({"rename": lambda key: key.replace(".", "/")}, "lacks 37 of the 37 weights .* It has others"),
        ({"num_hidden_layers": 1}, "more layers than its config.json says"),
        ({"vocab_size": 500}, r"word_embeddings.weight is \[\d+, 16\], not \[500, 16\]"),
        ({"type_vocab_size": None}, 'no "model_type"'),
        ({"model_type": "next-bert"}, "next-bert model, which this release of transformers lacks"),
    ],
)
@pytest.mark.parametrize("model_class", [MentionReader, SpanReader])
def test_checkpoint_that_cannot_load_whole_says_why(tmp_path, model_class, quirk, message):
    old_bert(tmp_path, **quirk)
    with pytest.raises(ValueError, match=message):
        model_class.from_encoder(tmp_path)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("vocab.txt", None, "has no vocabulary"),
        ("vocab.txt", lambda data: data + b"one\ntwo\n", "Use the vocabulary that the encoder was trained with"),
        ("pytorch_model.bin", lambda data: data[: len(data) // 2], "cut short"),
        ("pytorch_model.bin", lambda data: data[:100], "cut short"),
        ("pytorch_model.bin", lambda data: b"", "cut short"),
        ("pytorch_model.bin", lambda data: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("pytorch_model.bin", None, "no file named model.safetensors"),
        ("config.json", lambda data: data[:-9], "config.json is not valid JSON"),
        ("config.json", None, "has no config.json"),
    ],
)
def test_damaged_folder_says_why(tmp_path, name, damage, message):
    old_bert(tmp_path)
    path = tmp_path / name
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    with pytest.raises((ValueError, OSError), match=message):
        MentionReader.from_encoder(tmp_path)


def test_wrong_kind_of_checkpoint_says_what_to_do(bert, tmp_path):
    with pytest.raises(ValueError, match="needs one for AutoModelForSeq2SeqLM"):
        AnswerGenerator.from_encoder(bert)
    with pytest.raises(ValueError, match="MentionReader.from_encoder"):
        MentionReader.from_pretrained(bert)
    tiny.reader(MentionReader, bert).save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="not an encoder.*--start-from"):
        MentionReader.from_encoder(tmp_path)


def test_only_head_weights_are_new_and_an_absent_pooler_is_not_random(tmp_path):
    folder = Path(tiny.save_encoder("bert", tmp_path))
    weights = load_file(folder / "model.safetensors")
    save_file({key: value for key, value in weights.items() if "pooler" not in key}, folder / "model.safetensors")
    loaded = load_encoder(str(folder), AutoModelForSequenceClassification)
    assert loaded.new_weights == ["classifier.bias", "classifier.weight"]
    assert torch.equal(loaded.network.bert.pooler.dense.weight, torch.eye(16))


def test_loading_is_quiet_and_leaves_logging_as_it_was(bert, capfd, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("transformers"), "propagate", True)
    capfd.readouterr()
    YesNoClassifier.from_encoder(bert)
    assert (capfd.readouterr().err, caplog.text) == ("", "")
    AutoModelForSequenceClassification.from_pretrained(bert)
    assert "LOAD REPORT" in caplog.text


def test_hub_encoder_is_pinned_to_its_commit_and_asks_for_no_conversion(tmp_path, monkeypatch):
    weights = old_bert(tmp_path / "biobert")
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    conversions = []
    monkeypatch.setattr("transformers.modeling_utils.auto_conversion", lambda *args, **_: conversions.append(args))
    with fake_hub.serving(tmp_path / "cache") as hub:
        commit = hub.add("lab/biobert", tmp_path / "biobert")
        model = MentionReader.from_encoder("lab/biobert", cache_dir=tmp_path / "own cache")
    assert model.config.provenance == {"base_model": "lab/biobert", "base_revision": commit}
    assert_loaded(model.encoder, weights)
    assert not list((tmp_path / "cache").glob("models--*/snapshots"))
    assert not conversions and "Thread-auto_conversion" not in [thread.name for thread in threading.enumerate()]
