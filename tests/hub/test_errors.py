"""A model that can't be used gives one short line with the remedy, from the commands and from `pipeline()`."""

import json
from pathlib import Path

import fake_hub
import pytest
from checkpoints import answer, files_of, small_reader
from huggingface_hub import constants
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoProcessor, pipeline

from biomedqa import MentionReader
from biomedqa.hub.adapters import save_adapter
from biomedqa.hub.loading import checkpoint_task, load_pipeline

both_ways = pytest.mark.parametrize(
    "load", [load_pipeline, lambda model, task: pipeline(task, model=model)], ids=["command", "pipeline"]
)


@pytest.fixture
def hub(tmp_path):
    with fake_hub.serving(tmp_path / "cache") as server:
        yield server


@pytest.fixture
def folder(bert, tmp_path):
    small_reader("mention-reader", bert).save_pretrained(tmp_path / "model")
    return tmp_path / "model"


@pytest.fixture
def adapter(hub, bert, tmp_path):
    hub.add("lab/encoder", Path(bert))
    model = small_reader("mention-reader", "lab/encoder")
    head = {key: value for key, value in model.state_dict().items() if not key.startswith("encoder.")}
    save_adapter(model, head, tmp_path / "adapter")
    return tmp_path / "adapter"


def assert_short_error(message, load, *args):
    with pytest.raises((ValueError, OSError), match=message) as caught:
        load(*args)
    # `pipeline()` wraps an error from loading in tracebacks of its own.
    if not str(caught.value).startswith("Could not load model"):
        assert "\n" not in str(caught.value) and len(str(caught.value)) < 400
    else:
        assert load is not load_pipeline


def change(path, **values):
    saved = json.loads(path.read_text())
    saved.get("reader", saved).update(values)
    path.write_text(json.dumps(saved))


def test_missing_model(hub, tmp_path):
    assert_short_error("No folder or hub model is called lab/nothing.*hf auth login", load_pipeline, "lab/nothing")
    assert_short_error("There is no folder .* Check the path", load_pipeline, tmp_path / "nothing")
    assert_short_error("has no config.json", load_pipeline, tmp_path)
    (tmp_path / "checkpoints").mkdir()
    (tmp_path / "checkpoints" / "run.json").write_text("[]")
    assert_short_error("has not finished.*biomedqa train", load_pipeline, tmp_path)
    assert_short_error("is a file. Give the checkpoint's folder", load_pipeline, tmp_path / "checkpoints" / "run.json")


def test_no_network_fails_at_once_and_a_downloaded_model_still_loads(hub, folder, monkeypatch):
    hub.add("lab/downloaded", folder)
    load_pipeline("lab/downloaded")
    hub.stop()
    retries = []
    monkeypatch.setattr("time.sleep", retries.append)
    assert_short_error("lab/reader .* could not be reached.*go online", load_pipeline, "lab/reader")
    assert load_pipeline("lab/downloaded").task == "cloze-qa"
    assert retries == []


@both_ways
def test_starter_works_offline_only_once_its_base_model_is_cached(adapter, load, monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert load(adapter, "cloze-qa").model.config.trained
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "empty"))
    assert_short_error("lab/encoder .* offline mode is on.*biomedqa export", load, adapter, "cloze-qa")


def test_cached_starter_asks_the_hub_nothing(hub, adapter):
    load_pipeline(adapter)
    hub.requests.clear()
    load_pipeline(adapter)
    assert hub.requests == []


@both_ways
def test_wrong_task(folder, adapter, load):
    for checkpoint in (folder, adapter):
        assert checkpoint_task(checkpoint) == "cloze-qa"
        assert_short_error("is for cloze-qa, not yesno-qa", load, checkpoint, "yesno-qa")


def test_unknown_task():
    assert_short_error("must be one of .*cloze-qa.* not 'cloze'", load_pipeline, None, "cloze")


@both_ways
def test_untrained_head(bert, tmp_path, load):
    MentionReader.from_encoder(bert).save_pretrained(tmp_path)
    for checkpoint in (bert, tmp_path):
        assert_short_error("biomedqa train", load, checkpoint, "cloze-qa")


@both_ways
def test_newer_format(folder, adapter, load):
    for checkpoint in (folder, adapter):
        change(checkpoint / "config.json", format_version=2, new_setting=True)
        assert_short_error("has format 2.*Upgrade biomedqa", load, checkpoint, "cloze-qa")


def test_newer_format_of_an_unknown_class_or_of_a_processor(folder):
    change(folder / "config.json", format_version=2, model_type="next-reader")
    assert_short_error("Upgrade biomedqa", load_pipeline, folder)
    change(folder / "processor_config.json", format_version=2)
    assert_short_error("Upgrade biomedqa", AutoProcessor.from_pretrained, folder)


@both_ways
def test_weights_that_are_incomplete_or_cut_short(folder, adapter, load):
    for path in (folder / "model.safetensors", adapter / "adapter.safetensors"):
        weights = {key: value.clone() for key, value in load_file(path).items()}
        lost = max(weights)
        save_file({key: value for key, value in weights.items() if key != lost}, path)
        assert_short_error(lost, load, path.parent, "cloze-qa")
        path.write_bytes(path.read_bytes()[:-10])
        assert_short_error("cut short.*again", load, path.parent, "cloze-qa")
        path.unlink()
        assert_short_error(path.name, load, path.parent, "cloze-qa")


def test_settings_that_do_not_fit_the_weights(folder):
    change(folder / "config.json", head_size=9)
    assert_short_error("don't fit its settings", AutoModel.from_pretrained, folder)
    assert not AutoModel.from_pretrained(folder, ignore_mismatched_sizes=True).config.trained


@both_ways
@pytest.mark.parametrize("name", ["tokenizer.json", "tokenizer_config.json"])
def test_folder_copied_without_its_tokenizer(folder, load, name):
    (folder / name).unlink()
    assert_short_error(f"has no {name}.*whole folder", load, folder, "cloze-qa")


def test_commands_never_run_a_checkpoints_code(folder):
    for path in folder.glob("*.py"):
        path.write_text("raise SystemExit('the code ran')")
    assert type(load_pipeline(folder).model) is MentionReader
    change(folder / "config.json", model_type="someone-elses")
    assert_short_error("not a model that biomedqa can answer with", load_pipeline, folder)


@both_ways
@pytest.mark.parametrize("value", [float("nan"), float("-inf")])
def test_weights_that_are_not_finite(folder, adapter, load, value):
    for path in (folder / "model.safetensors", adapter / "adapter.safetensors"):
        weights = {key: tensor.clone() for key, tensor in load_file(path).items()}
        weights["scorer.weight"][0, 1] = value
        save_file(weights, path)
        assert_short_error("NaN or infinite values, in scorer.weight", load, path.parent, "cloze-qa")


def test_fitted_setting_that_is_not_finite(folder):
    change(folder / "config.json", temperature=float("nan"))
    assert_short_error("NaN or infinite values, in temperature", load_pipeline, folder)


def test_diverged_model_neither_answers_nor_replaces_a_good_one(hub, folder):
    pipe, before = load_pipeline(folder), files_of(folder)
    pipe.model.scorer.bias.data.fill_(float("nan"))
    assert_short_error("gave NaN or infinite scores", answer, pipe)
    assert_short_error("NaN or infinite values", pipe.save_pretrained, folder)
    assert_short_error("NaN or infinite values", pipe.push_to_hub, "lab/reader")
    assert files_of(folder) == before and not hub.repos
