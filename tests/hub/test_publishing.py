"""`biomedqa export` and `push`, `push_to_hub` and Trainer, against a hub on loopback."""

import json
import stat
from pathlib import Path

import fake_hub
import pytest
import tiny
import torch
from checkpoints import QUESTIONS, answer, answer_of, close_to, files_of, small_reader
from disks import disk_with_room_for
from huggingface_hub import ModelCard, constants
from safetensors import SafetensorError
from transformers import AutoModel, AutoModelForQuestionAnswering, Trainer, TrainingArguments, pipeline

from biomedqa import MentionReader
from biomedqa.cli.main import main
from biomedqa.hub.adapters import save_adapter
from biomedqa.hub.trainer import ReaderTrainer

ROWS = [QUESTIONS["cloze-qa"] | {"answer": "warfarin"}] * 4


@pytest.fixture
def hub(tmp_path):
    with fake_hub.serving(tmp_path / "cache") as server:
        yield server


@pytest.fixture
def model(bert):
    return small_reader("mention-reader", bert)


@pytest.fixture
def run(model, tmp_path):
    """A run's folder, with the things in it that must stay on this machine."""
    folder = tmp_path / "my run"
    model.save_pretrained(folder)
    (folder / "checkpoints").mkdir()
    for name in ("checkpoints/optimizer.pt", "training_args.bin", "patients.csv"):
        (folder / name).write_text("private")
    return folder


@pytest.fixture
def whole(model, tmp_path):
    model.save_pretrained(tmp_path / "whole")
    return files_of(tmp_path / "whole")


def command(*words):
    return main([str(word) for word in words])


def arguments(folder, **settings):
    return TrainingArguments(
        folder, num_train_epochs=1, per_device_train_batch_size=2, use_cpu=True, report_to="none", **settings
    )


def test_export_writes_the_model_and_nothing_else(run, model, whole, tmp_path, capfd):
    capfd.readouterr()
    out = tmp_path / "new" / "out"
    assert command("export", run, out) == 0
    assert tuple(capfd.readouterr()) == ("", f"Wrote {out}.\n")
    assert set(files_of(out)) == set(whole)
    assert [path.name for path in out.parent.iterdir()] == ["out"]
    assert len({stat.S_IMODE(path.stat().st_mode) for path in out.iterdir()}) == 1
    assert answer(pipeline(model=out)) == close_to(answer_of(model))


def test_export_fills_an_empty_folder_and_never_writes_over_one(run, whole, tmp_path, capsys):
    (tmp_path / "empty").mkdir()
    assert command("export", run, tmp_path / "empty") == 0
    assert set(files_of(tmp_path / "empty")) == set(whole)
    before = files_of(run)
    for out in (run, run / "patients.csv"):
        assert command("export", run, out) == 1
        assert "Choose another name" in capsys.readouterr().err
    assert files_of(run) == before


def test_export_that_fails_midway_leaves_nothing(run, tmp_path, monkeypatch, capsys):
    def full_disk(*args, **kwargs):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("transformers.modeling_utils.safe_save_file", full_disk)
    assert command("export", run, tmp_path / "new" / "out") == 1
    assert "No space left" in capsys.readouterr().err
    assert not list((tmp_path / "new").iterdir())


def test_export_merges_an_adapter_into_a_checkpoint_that_needs_no_base_model(hub, bert, tmp_path, monkeypatch):
    hub.add("lab/encoder", Path(bert))
    model = small_reader("mention-reader", "lab/encoder")
    target = "encoder.encoder.layer.1.output.dense.weight"
    tensors = {key: value for key, value in model.state_dict().items() if not key.startswith("encoder.")}
    tensors |= {f"{target}.up": torch.ones(16, 2) / 4, f"{target}.down": torch.eye(2, 32)}
    save_adapter(model, tensors, tmp_path / "adapter")
    expected = model.state_dict()[target] + torch.ones(16, 2) / 4 @ torch.eye(2, 32)
    # The base model moves on; the adapter keeps to the commit that it was trained on.
    hub.repos["lab/encoder"].commit("main", {"model.safetensors": b"other weights"})

    assert command("export", tmp_path / "adapter", tmp_path / "out") == 0
    scores = answer(pipeline("cloze-qa", model=tmp_path / "adapter"))
    changed = AutoModel.from_pretrained(tmp_path / "adapter", temperature=2.0, dtype="bfloat16", device_map="cpu")
    assert (changed.config.temperature, changed.dtype) == (2.0, torch.bfloat16)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "empty"))
    merged = AutoModel.from_pretrained(tmp_path / "out")
    assert torch.allclose(merged.state_dict()[target], expected)
    assert answer_of(merged) == close_to(scores)


def test_squad_checkpoint_exports_with_a_task_and_a_card_of_its_own(tmp_path, capsys):
    squad = tiny.save_encoder("bert", tmp_path / "squad", AutoModelForQuestionAnswering)
    (tmp_path / "squad" / "README.md").write_text("Another model's card.")
    assert command("export", squad, tmp_path / "out") == 1
    assert "names no task" in capsys.readouterr().err
    assert command("export", squad, tmp_path / "out", "--task", "factoid-qa") == 0
    assert answer(pipeline(model=tmp_path / "out")) == close_to(answer(pipeline("factoid-qa", model=squad)))
    assert "Not for clinical use" in (tmp_path / "out" / "README.md").read_text()


def test_push_is_private_and_holds_only_the_model(hub, run, whole, capsys):
    assert command("push", run, "reader") == 0
    repo = hub.repos["curator/reader"]
    assert capsys.readouterr().out == f"{hub.url}/curator/reader/commit/{repo.branches['main']}\n"
    assert repo.private
    assert set(repo.files()) == set(whole)
    assert b'model = "curator/reader"' in repo.files()["README.md"]


@pytest.mark.parametrize(
    "publish",
    [
        lambda model, folder, **options: model.push_to_hub("lab/reader", **options),
        lambda model, folder, **options: pipeline("cloze-qa", model=model).push_to_hub("lab/reader", **options),
        lambda model, folder, **options: model.save_pretrained(
            folder, push_to_hub=True, repo_id="lab/reader", **options
        ),
        lambda model, folder, **options: model.processor.push_to_hub("lab/reader", **options),
        lambda model, folder, **options: model.config.push_to_hub("lab/reader", **options),
    ],
    ids=["model", "pipeline", "save_pretrained", "processor", "config"],
)
@pytest.mark.parametrize("options", [{}, {"private": False}])
def test_new_repository_is_private_unless_the_user_says_otherwise(hub, model, run, whole, publish, options):
    publish(model, run, **options)
    repo = hub.repos["lab/reader"]
    assert repo.private is not bool(options)
    assert set() < set(repo.files()) <= set(whole)


def test_existing_repository_keeps_its_visibility_and_says_so(hub, run, capsys):
    assert command("push", run, "lab/open", "--public") == 0
    assert not hub.repos["lab/open"].private
    assert command("push", run, "lab/open") == 0
    assert "exists and is public, so anyone" in capsys.readouterr().err
    hub.add("lab/closed", private=True)
    assert command("push", run, "lab/closed", "--public") == 0
    assert "stays private" in capsys.readouterr().err


def test_private_push_to_a_public_repository_uploads_nothing(hub, run, capsys):
    hub.add("lab/open")
    assert command("push", run, "lab/open", "--private") == 1
    assert "exists and is public" in capsys.readouterr().err
    assert hub.repos["lab/open"].files() == {}


@pytest.mark.parametrize("sizes", [("50GB", "10KB"), ("10KB", "50GB"), ("5KB", "20KB")])
def test_new_weights_replace_the_old_however_either_is_sharded(hub, model, tmp_path, sizes):
    for number, size in enumerate(sizes):
        model.scorer.bias.data.fill_(number)
        model.save_pretrained(tmp_path / "out", max_shard_size=size)
        model.push_to_hub("lab/reader", max_shard_size=size)
    model.save_pretrained(tmp_path / "fresh", max_shard_size=sizes[1])
    assert set(files_of(tmp_path / "out")) == set(hub.repos["lab/reader"].files()) == set(files_of(tmp_path / "fresh"))
    for source in (tmp_path / "out", "lab/reader"):
        assert AutoModel.from_pretrained(source).scorer.bias.item() == 1


def test_save_that_fails_keeps_the_earlier_model(model, run):
    before = files_of(run)
    model.config.temperature = 2.0
    with pytest.raises((OSError, SafetensorError)), disk_with_room_for(len(before["model.safetensors"]) - 1):
        model.save_pretrained(run)
    assert files_of(run) == before


def test_licence_in_the_header_is_the_base_models_unless_one_was_chosen(hub, model):
    def pushed_licence(base_licence):
        model.config.provenance["base_licence"] = base_licence
        model.push_to_hub("lab/reader")
        return ModelCard(hub.repos["lab/reader"].files()["README.md"].decode()).data.license

    assert [pushed_licence("mit"), pushed_licence("cc-by-4.0")] == ["mit", "cc-by-4.0"]
    card = hub.repos["lab/reader"].files()["README.md"].replace(b"license: cc-by-4.0", b"license: cc-by-nc-4.0")
    hub.repos["lab/reader"].commit("main", {"README.md": card})
    assert [pushed_licence("cc-by-4.0"), pushed_licence("cc-by-4.0")] == ["cc-by-nc-4.0"] * 2


def test_push_to_a_branch(hub, run, model):
    assert command("push", run, "lab/reader", "--revision", "trial") == 0
    assert hub.repos["lab/reader"].files() == {}
    assert answer(pipeline(model="lab/reader", revision="trial")) == close_to(answer_of(model))


def test_edits_to_a_card_are_saved_exported_and_pushed(hub, run, model, tmp_path, caplog, capsys):
    card = run / "README.md"
    edited = card.read_text().replace("language: en", "language: en\nlicense: mit") + "\nOur own notes.\n"
    card.write_text(edited.replace("license: mit", "license: [mit"))
    assert command("push", run, "lab/reader") == 1
    assert "header of README.md is not valid YAML" in capsys.readouterr().err
    # As Notepad saves it.
    card.write_text(edited, encoding="utf-8-sig", newline="\r\n")
    model.save_pretrained(run)
    assert "is kept" in caplog.text
    assert command("export", run, tmp_path / "out") == command("push", run, "lab/reader") == 0
    assert card.read_text(encoding="utf-8-sig") == (tmp_path / "out" / "README.md").read_text() == edited
    pushed = hub.repos["lab/reader"].files()["README.md"].decode()
    assert pushed == edited.replace('model = "."  # this folder', 'model = "lab/reader"')


def test_licence_chosen_on_the_hub_survives_a_push(hub, model, caplog):
    hub.add("lab/reader", private=True)
    hub.repos["lab/reader"].commit("main", {"README.md": b"---\nlicense: mit\nbase_model: lab/old\n---\n"})
    for _ in range(2):
        model.push_to_hub("lab/reader", tags=["oncology"])
    card = ModelCard(hub.repos["lab/reader"].files()["README.md"].decode())
    assert (card.data.license, card.data.base_model, card.data.tags[-2:]) == ("mit", None, ["cloze-qa", "oncology"])
    assert "Not for clinical use" in card.text
    assert not caplog.text


def test_failed_push_gives_the_remedy(hub, run, capsys, monkeypatch):
    def error(repo_id="lab/reader"):
        assert command("push", run, repo_id) == 1
        (line,) = capsys.readouterr().err.splitlines()
        return line

    capsys.readouterr()
    assert "owner/name" in error("https://example.org/lab/reader")
    assert not hub.requests
    hub.read_only = True
    assert "hf auth login" in error()
    hub.stop()
    assert "Go online" in error()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert "HF_HUB_OFFLINE" in error()


@pytest.mark.parametrize("settings", [{}, {"push_to_hub": True, "save_steps": 1, "hub_strategy": "all_checkpoints"}])
def test_trainer_pushes_the_same_folder_privately(hub, bert, whole, tmp_path, settings):
    model = MentionReader.from_encoder(bert)
    args = arguments(tmp_path / "out", hub_model_id="lab/reader", **settings)
    trainer = ReaderTrainer(model, args, train_dataset=ROWS, eval_dataset=ROWS)
    trainer.train()
    assert trainer.evaluate()["eval_loss"] > 0
    trainer.push_to_hub()
    repo = hub.repos["lab/reader"]
    assert repo.private
    assert {name for files in repo.commits.values() for name in files} == set(whole)
    assert answer(pipeline(model="lab/reader")) == close_to(answer_of(model.eval()))


def test_trainer_can_be_told_to_publish_openly(hub, model, tmp_path):
    trainer = ReaderTrainer(model, arguments(tmp_path / "reader", hub_private_repo=False))
    assert trainer.push_to_hub(blocking=False).result().oid == hub.repos["curator/reader"].branches["main"]
    assert not hub.repos["curator/reader"].private


def test_stock_trainer_trains_and_saves_a_model_that_pipelines_take(bert, tmp_path):
    model = MentionReader.from_encoder(bert)
    model.config.provenance["scores"] = [{"dataset": "earlier", "split": "dev", "metrics": {"accuracy": 0.9}}]
    args = arguments(tmp_path, remove_unused_columns=False, save_strategy="no")
    trainer = Trainer(model, args, lambda items: model.processor(items, with_labels=True), ROWS)
    trainer.train()
    trainer.save_model()
    assert answer(pipeline(model=tmp_path)) == close_to(answer_of(model.eval()))
    # They were measured on other weights.
    assert "scores" not in json.loads((tmp_path / "config.json").read_text())["provenance"]
