import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
import tiny
import torch
from cloze_samples import drug_questions, read_lines, write_lines
from disks import disk_with_room_for
from places import ROOT
from safetensors.torch import load_file, save_file
from transformers import AutoModel, PreTrainedTokenizerBase, pipeline

from biomedqa import SciBertMaxReader
from biomedqa.cli.main import main
from biomedqa.training import cloze_task
from biomedqa.training.recipe import load_recipe, recipe_names
from biomedqa.training.run import train
from biomedqa.training.run_folder import claim
from biomedqa.training.trainer import RecipeTrainer, training_arguments
from biomedqa_cli.arguments import parse_flags

SCRIPT = str(ROOT / "scripts" / "train.py")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("questions")
    return write_lines(folder / "train.jsonl", drug_questions(96)), write_lines(
        folder / "dev.jsonl", drug_questions(24, 1)
    )


@pytest.fixture
def flags(bert, data):
    def make(recipe, output, *more):
        common = [
            "--encoder",
            bert,
            "--train",
            data[0],
            "--dev",
            data[1],
            "--output",
            str(output),
            "--precision",
            "fp32",
        ]
        small = [
            "--cpu",
            "--lora-rank",
            "0",
            "--epochs",
            "3",
            "--batch-size",
            "8",
            "--encoder-lr",
            "1e-2",
            "--head-lr",
            "1e-2",
        ]
        return ["--recipe", recipe, *common, *small, *more]

    return make


def history(output):
    return [[epoch["dev"] for epoch in stage] for stage in json.loads((output / "history.json").read_text())]


def weights(output):
    return load_file(output / "model.safetensors")


def launch(*words):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = str(free.getsockname()[1])
    # On a CPU, `--cpu --num_processes 2` would silently run one process.
    options = ["--multi_gpu", "--num_processes", "2", "--main_process_ip", "127.0.0.1", "--main_process_port", port]
    command = [sys.executable, "-m", "accelerate.commands.launch", *options, *words]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=300, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


@pytest.mark.parametrize("name", recipe_names())
def test_every_shipped_recipe_loads(name):
    recipe = load_recipe(name)
    assert recipe.encoder or recipe.start_from or recipe.member_recipes or recipe.readers
    assert bool(recipe.train) == bool(recipe.data_credit) == bool(recipe.data_terms)


def test_the_papers_recipes_have_its_settings():
    aoa, scibert = load_recipe("ensemble-paper").member_recipes
    assert (aoa.encoder, aoa.config["matching"], aoa.batch_size, aoa.encoder_lr) == (
        "dmis-lab/biobert-v1.1",
        "pieces",
        30,
        1e-5,
    )
    assert scibert.config["entity_mode"] == "identifiers"
    assert [(stage.train_layers, stage.head_lr) for stage in scibert.stages] == [(0, 1e-3), (1, 1e-4)]


def test_a_recipes_credit_does_not_pass_to_other_data():
    assert load_recipe("ensemble-cpu").member_recipes[0].data_credit
    assert not load_recipe("ensemble-cpu", **{"aoa-cpu.train": "a"}).member_recipes[0].data_terms
    ensemble = load_recipe("ensemble-cpu", train="a", dev="b", data_name="Mine")
    assert {
        (recipe.data_name, recipe.data_credit + recipe.data_terms) for recipe in (ensemble, *ensemble.member_recipes)
    } == {("Mine", "")}


def test_a_recipe_file_may_clear_a_setting_but_not_give_it_twice(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: factoid-starter\nnotes:\ndata_name: 2024\ntest:\n")
    recipe = load_recipe(tmp_path / "mine.yaml")
    assert (recipe.notes, recipe.data_name, recipe.data.test) == ("", "2024", [])
    (tmp_path / "mine.yaml").write_text("extends: aoa-cpu\nepochs: 1\nseed: 2\nepochs: 3\n")
    with pytest.raises(ValueError, match="'epochs' is set twice"):
        load_recipe(tmp_path / "mine.yaml")


def test_flags_override_any_setting():
    words = "--head-lr 1e-2 --gru_size=7 --train a b --dev c --cpu --holdout 0.2 --max-examples none --aoa-cpu.epochs 9"
    recipe = load_recipe("ensemble-cpu", **parse_flags(words.split()))
    aoa, scibert = recipe.member_recipes
    assert (aoa.head_lr, aoa.config["gru_size"], aoa.train, aoa.dev, aoa.cpu) == (0.01, 7, ["a", "b"], ["c"], True)
    assert (aoa.epochs, aoa.data.holdout, recipe.data.holdout, aoa.max_examples) == (9, 0.2, 0.2, None)
    assert scibert.epochs != 9
    assert load_recipe("mention-cpu", encoder="bert").start_from is None


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--recipe aoa-cpu --epoch 2", "Did you mean 'epochs'"),
        ("--recipe ensemble-cpu --gru-sise 2", "Unknown setting 'gru_sise'"),
        ("--recipe aoa-cpu --epochs two", "'epochs' can't be 'two'"),
        ("--recipe aoa-cpu --epochs", "'epochs' can't be"),
        ("--recipe aoa-cpu --batch-size 0", "must be above 0"),
        ("--recipe aoa-cpu --matching piece", "must be one of mentions, pieces"),
        ("--recipe mention-cpu --encoder bert --start-from starter", "not both"),
        ("--recipe aoa-cpu --head-lr nan", "finite number"),
        ("--recipe aoa-cpu --train-layers -1", "'train_layers' can't be"),
        ("--recipe aoa-cpu --holdout 1", "less than 1"),
        ("--recipe ensemble-cpu --holdout 0", "held back from its members"),
        ("--recipe ensemble-cpu --aoa-cpu.holdout 0", "held back from its members"),
        ("--recipe aoa-cpu --model weighted-ensemble", "needs two `members`"),
        ("--recipe yesno-cpu --unrelated -1", "'unrelated' can't be"),
        ("--recipe aoa-gpu", "The recipes are"),
        ("--recipe aoa-cpu --train $NOT_SET_ANYWHERE/a", "not set"),
    ],
)
def test_a_slip_is_an_error(words, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["train", *words.split()]) == 1
    assert message in capsys.readouterr().err
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("recipe", ["aoa-cpu", "scibert-max-cpu", "mention-starter"])
def test_each_reader_learns_and_its_best_epoch_is_kept(flags, data, tmp_path, capsys, recipe):
    (tmp_path / "recipe.yaml").write_text(f"extends: {recipe}\nstages: [{{}}]\nforms: plain\n")
    output = tmp_path / "run"
    assert main(["train", *flags(str(tmp_path / "recipe.yaml"), output)]) == 0
    assert capsys.readouterr().out == ""
    assert main(["evaluate", data[1], "--model", str(output), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["accuracy"] == max(history(output)[-1]) >= 0.9
    assert (output / "dev.png").read_bytes().startswith(b"\x89PNG")
    config = AutoModel.from_pretrained(output).config
    assert config.temperature != 1
    assert str(tmp_path.parent) not in config.to_json_string()


def test_every_stage_trains_in_mixed_precision(flags, tmp_path, monkeypatch):
    encode, seen = SciBertMaxReader.encode, set()

    def watched(model, *args):
        if torch.is_grad_enabled():
            seen.add(((tmp_path / "run/checkpoints/stage-1/done.json").exists(), torch.is_autocast_enabled("cpu")))
        return encode(model, *args)

    monkeypatch.setattr(SciBertMaxReader, "encode", watched)
    (tmp_path / "recipe.yaml").write_text("extends: scibert-max-cpu\nstages: [{}, {}]\n")
    more = ["--precision", "bf16", "--epochs", "1", "--max-examples", "8"]
    assert main(["train", *flags(str(tmp_path / "recipe.yaml"), tmp_path / "run", *more)]) == 0
    assert seen == {(False, True), (True, True)}


def test_early_stopping_and_separate_learning_rates(flags, bert, tmp_path):
    assert main(["train", *flags("aoa-cpu", tmp_path, "--epochs", "40", "--patience", "1", "--encoder-lr", "0")]) == 0
    [epochs] = history(tmp_path)
    assert len(epochs) < 40 and epochs[-1] <= epochs[-2]
    before, name = load_file(Path(bert) / "model.safetensors"), "encoder.layer.0.output.dense.weight"
    assert torch.equal(weights(tmp_path)[f"encoder.{name}"], before[name])


def test_low_rank_training_saves_an_ordinary_checkpoint(flags, bert, tmp_path):
    assert main(["train", *flags("scibert-max-cpu", tmp_path, "--lora-rank", "2", "--train-layers", "1")]) == 0
    before, after = load_file(Path(bert) / "model.safetensors"), weights(tmp_path)
    assert not any("lora" in name for name in after)
    changes = [
        after[f"encoder.{name}"] - before[name] for name in (f"encoder.layer.{n}.output.dense.weight" for n in (0, 1))
    ]
    assert [int(torch.linalg.matrix_rank(change, atol=1e-5)) for change in changes] == [0, 2]


def test_a_frozen_encoder_runs_once_and_learns_the_same(flags, tmp_path, monkeypatch):
    questions, extract = [], SciBertMaxReader.extract
    monkeypatch.setattr(
        SciBertMaxReader,
        "extract",
        lambda self, **batch: questions.append(len(batch["mention_slot"]) // 3) or extract(self, **batch),
    )
    counts = []
    for cache in ("true", "false"):
        assert (
            main(["train", *flags("scibert-max-cpu", tmp_path / cache, "--train-layers", "0", "--cache-frozen", cache)])
            == 0
        )
        counts.append(sum(questions))
        questions.clear()
    # After each epoch, the last batch of 8 is run again to check the weights.
    assert counts == [120 + 2, 3 * (120 + 8)]
    torch.testing.assert_close(
        weights(tmp_path / "true")["scorer.0.weight"], weights(tmp_path / "false")["scorer.0.weight"], atol=0.03, rtol=0
    )


def test_one_command_trains_both_readers_then_the_ensemble_on_other_abstracts(flags, data, tmp_path, monkeypatch):
    abstracts, train_items = [], cloze_task.ClozeTask.train_items

    def recorded(task):
        items = train_items(task)
        abstracts.append(set(items["abstract"]))
        return items

    monkeypatch.setattr(cloze_task.ClozeTask, "train_items", recorded)
    assert main(["train", *flags("ensemble-cpu", tmp_path, "--holdout", "0.25")]) == 0
    first, second, held = abstracts
    assert first == second and held and not held & first and len(held | first) == 48
    member = weights(tmp_path / "members" / "aoa-cpu")
    assert all(torch.equal(weights(tmp_path)[f"members.0.{name}"], value) for name, value in member.items())
    rows = read_lines(Path(data[1]))
    answers = pipeline("cloze-qa", model=str(tmp_path))(rows)
    assert sum(answer["answer"] == row["answer"] for answer, row in zip(answers, rows, strict=True)) >= 22


def test_a_killed_run_resumes_to_the_same_weights(flags, tmp_path, capsys):
    words = lambda output: flags("scibert-max-paper", output, "--save-minutes", "0", "--workers", "0", "--epochs", "2")  # noqa: E731
    killed = tmp_path / "killed"
    with subprocess.Popen(
        [sys.executable, SCRIPT, *words(killed)], stderr=subprocess.DEVNULL, env=os.environ | {"OMP_NUM_THREADS": "1"}
    ) as process:
        while process.poll() is None and not any(killed.glob("checkpoints/stage-2/checkpoint-[3-9]")):
            time.sleep(0.005)
        process.send_signal(signal.SIGSTOP)
        for more in ([], ["--seed", "2"]):
            assert main(["train", *words(killed), *more]) == 1
            assert "Another run is training" in capsys.readouterr().err
        process.send_signal(signal.SIGKILL)
    assert not (killed / "config.json").exists()
    assert main(["train", *words(killed), "--seed", "1"]) == 1
    assert "other settings or data (seed)" in capsys.readouterr().err
    assert main(["train", *words(killed)]) == 0
    assert "Resuming from" in capsys.readouterr().err
    assert main(["train", *words(tmp_path / "whole")]) == 0
    torch.testing.assert_close(weights(killed), weights(tmp_path / "whole"))


def test_a_full_disk_stops_training_with_a_message_and_it_resumes(flags, tmp_path, capsys, monkeypatch):
    save = RecipeTrainer.save_model
    with monkeypatch.context() as patch, ExitStack() as disk:

        def on_a_filling_disk(trainer, *args, **options):
            save(trainer, *args, **options)
            if trainer.state.epoch > 1:
                disk.enter_context(disk_with_room_for(2_000))

        patch.setattr(RecipeTrainer, "save_model", on_a_filling_disk)
        assert main(["train", *flags("scibert-max-cpu", tmp_path)]) == 1
    assert "run the same command again" in capsys.readouterr().err
    assert main(["train", *flags("scibert-max-cpu", tmp_path)]) == 0
    assert "checkpoint-12" in capsys.readouterr().err and len(history(tmp_path)[0]) == 3


def test_a_folder_of_other_files_is_left_alone(flags, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert main(["train", *flags("aoa-cpu", tmp_path)]) == 1
    assert (tmp_path / "README.md").read_text() == "mine"


QUICK = ("--epochs", "1", "--max-examples", "16")


def test_a_full_disk_while_the_tokenizer_is_saved_gives_a_message(flags, tmp_path, capsys, monkeypatch):
    save = PreTrainedTokenizerBase.save_pretrained

    def fails(*words):
        with monkeypatch.context() as patch:
            patch.setattr(PreTrainedTokenizerBase, "save_pretrained", disk_with_room_for(1_000)(save))
            return main(words) == 1 and "If the disk is full" in capsys.readouterr().err

    words = ["train", *flags("aoa-cpu", tmp_path / "run", *QUICK)]
    assert fails(*words)
    assert main(words) == 0
    assert fails("export", str(tmp_path / "run"), str(tmp_path / "exported"))
    assert fails("push", str(tmp_path / "run"), "lab/reader")
    assert os.listdir(tmp_path) == ["run"]


def test_only_the_runs_own_files_are_deleted(flags, tmp_path, monkeypatch):
    work, evaluate = tmp_path / "checkpoints", RecipeTrainer.evaluate
    mine = ["stage-1/checkpoint-2/notes.txt", "stage-1/checkpoint-best/model.safetensors", "stage-notes/done.json"]

    def add(name):
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text("mine")

    def while_a_person_adds_files(trainer, **options):
        add(mine[0]), add(mine[1])
        assert len(list(work.glob("stage-1/checkpoint-*/optimizer.pt"))) <= 2
        return evaluate(trainer, **options)

    add(mine[2])
    monkeypatch.setattr(RecipeTrainer, "evaluate", while_a_person_adds_files)
    assert main(["train", *flags("aoa-cpu", tmp_path, *QUICK, "--epochs", "4")]) == 0
    assert sorted(str(path.relative_to(work)) for path in work.glob("*/**/*") if path.is_file()) == mine


@pytest.mark.parametrize("setting", ["encoder", "start_from"])
def test_a_model_is_told_from_another_of_its_name_by_content(bert, data, tmp_path, caplog, setting):
    caplog.set_level("INFO", "biomedqa")
    first, same, other = tmp_path / "a" / "model", tmp_path / "moved", tmp_path / "b" / "model"
    shutil.copytree(bert, first) if setting == "encoder" else tiny.reader(SciBertMaxReader, bert).save_pretrained(first)
    shutil.copytree(first, same), shutil.copytree(first, other)
    (same / "README.md").write_text("My notes.")
    save_file({name: value + 1 for name, value in weights(other).items()}, other / "model.safetensors")

    def run(folder):
        files = {"train": data[0], "dev": data[1], "output": str(tmp_path / "run"), setting: str(folder)}
        train(load_recipe("scibert-max-cpu", max_examples=16, cpu=True, **files))

    run(first), run(same)
    assert "already trained" in caplog.text
    with pytest.raises(ValueError, match=rf"other settings or data \({setting}\)"):
        run(other)


def test_a_run_that_0_1_0_stored_is_recognised_as_far_as_it_can_be(tmp_path):
    stage = {"settings": {"encoder": "lab/encoder", "seed": 0}, "train": [{"name": "a", "sha256": "1"}], "dev": []}
    (tmp_path / "checkpoints").mkdir()
    (tmp_path / "history.json").write_text("[]")

    def claimed(stored, **changes):
        (tmp_path / "checkpoints" / "run.json").write_text(json.dumps([stored]))
        with claim(tmp_path, [stored | {"contents": {"encoder": ["abc"]}} | changes], {"keep": "best"}):
            return True

    assert claimed(stage)
    with pytest.raises(ValueError, match=r"other settings or data \(train\)"):
        claimed(stage, train=[{"name": "a", "sha256": "2"}])
    with pytest.raises(ValueError, match="did not record the content of its encoder"):
        claimed(stage | {"settings": {"encoder": "a-folder"}})


@pytest.mark.parametrize("more", [[], ["--max-examples", "8", "--epochs", "1"], ["--save-minutes", "0"]])
def test_a_run_that_diverges_stops_and_saves_nothing(flags, tmp_path, capsys, more):
    rates = ["--encoder-lr", "1e30", "--head-lr", "1e30", "--warmup", "0"]
    assert main(["train", *flags("aoa-cpu", tmp_path, *rates, *more)]) == 1
    assert "Training diverged" in capsys.readouterr().err and not any(tmp_path.rglob("*.safetensors"))


def test_a_run_that_diverges_late_keeps_its_last_good_checkpoint(flags, tmp_path, capsys, monkeypatch):
    step = RecipeTrainer.training_step

    def ruinous(trainer, *args):
        if trainer.state.global_step == 3:
            trainer.optimizer.param_groups[0]["lr"] = float("inf")
        return step(trainer, *args)

    monkeypatch.setattr(RecipeTrainer, "training_step", ruinous)
    assert main(["train", *flags("aoa-cpu", tmp_path, *QUICK, "--epochs", "3")]) == 1
    [kept] = tmp_path.glob("checkpoints/stage-1/*")
    notes = capsys.readouterr().err
    assert "holds NaN or infinite weights after step 4" in notes and f"kept in {kept}" in notes
    assert all(value.isfinite().all() for value in weights(kept).values()) and not (tmp_path / "config.json").exists()


def test_a_holdout_too_small_for_the_data_is_refused_before_the_members_train(flags, tmp_path, capsys):
    assert main(["train", *flags("ensemble-cpu", tmp_path, "--holdout", "1e-9")]) == 1
    assert "holds back no abstract" in capsys.readouterr().err and not (tmp_path / "members").exists()


@pytest.mark.parametrize("folder", ["C:\\Users\\ann\\", "\\\\server\\ann\\", "ann\\", "ann/", "./ann/../ann/"])
def test_no_local_path_reaches_the_saved_model(bert, data, tmp_path, monkeypatch, folder):
    monkeypatch.chdir(tmp_path)
    os.mkdir("ann")
    # Here a Windows path is one file's name.
    encoder, rows, recipe = f"{folder}encoder{folder[-1]}", f"{folder}rows.jsonl", f"{folder}mine.yaml"
    shutil.copytree(bert, encoder), shutil.copy(data[0], rows)
    Path(recipe).write_text("extends: scibert-max-cpu")
    text = {"data_name": rows, "notes": f"Labels are from {rows}. Doses are in mg/kg, as at https://example.org/a/b."}
    train(load_recipe(recipe, encoder=encoder, train=rows, dev=rows, output="run", max_examples=8, max_dev=8, **text))
    assert not [path.name for path in Path("run").glob("*.*") if re.search(rb"\bann[\\/]", path.read_bytes())]
    saved = AutoModel.from_pretrained("run").config.provenance
    assert (saved["base_model"], saved["recipe"], saved["data_name"]) == ("encoder", "mine", "rows.jsonl")
    assert saved["notes"] == text["notes"].replace(folder, "")


def test_batches_are_grouped_by_length(bert, tmp_path):
    rows = [
        row | {"context": row["context"] + " a" * (number % 4 * 10)} for number, row in enumerate(drug_questions(128))
    ]
    path = write_lines(tmp_path / "rows.jsonl", rows)
    recipe = load_recipe("aoa-cpu", train=path, dev=path, batch_size=4, cpu=True)
    model = SciBertMaxReader.from_encoder(bert)
    trainer = RecipeTrainer(cloze_task.ClozeTask(recipe, model), training_arguments(recipe, tmp_path))
    order = list(trainer.get_train_dataloader().batch_sampler.sampler)
    assert sorted(order) == list(range(128))
    assert sum(len({index % 4 for index in order[at : at + 4]}) == 1 for at in range(0, 128, 4)) > 16


def test_two_processes_train_together(flags, tmp_path):
    launch(SCRIPT, *flags("ensemble-cpu", tmp_path, "--holdout", "0.25", "--batch-size", "4"))
    config = AutoModel.from_pretrained(tmp_path).config
    assert config.provenance["processes"] == 2
    assert config.provenance["scores"][0]["metrics"]["accuracy"] >= 0.9


def test_two_processes_predict_and_evaluate_as_one_does(flags, tmp_path, capsys):
    main(["train", *flags("aoa-cpu", tmp_path / "model", "--epochs", "1")])
    rows = drug_questions(150, 2)
    rows[70]["question"] = "XXXX " + "a " * 200
    common = [write_lines(tmp_path / "in.jsonl", rows), "--model", str(tmp_path / "model"), "--device", "cpu"]
    both = tmp_path / "both.py"
    both.write_text(
        "import sys\nfrom biomedqa.cli.main import main\n"
        f"main(['predict', *{common!r}, '-o', sys.argv[1]])\nmain(['evaluate', *{common!r}, '--json'])\n"
    )
    printed = launch(str(both), str(tmp_path / "two.jsonl"))
    capsys.readouterr()
    main(["predict", *common, "-o", str(tmp_path / "one.jsonl")])
    main(["evaluate", *common, "--json"])
    assert (tmp_path / "two.jsonl").read_bytes() == (tmp_path / "one.jsonl").read_bytes()
    assert [line for line in printed.splitlines() if line.startswith("{")] == capsys.readouterr().out.splitlines()
