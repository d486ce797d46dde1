"""Every model class saves one folder that loads anywhere: with our package or without, moved, or from a hub."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import fake_hub
import pytest
from checkpoints import QUESTIONS, answer, close_to, every_model, files_of, raw_scores, snippet
from huggingface_hub import ModelCard, constants
from places import ROOT
from transformers import AutoModel, AutoProcessor, pipeline
from transformers.dynamic_module_utils import get_imports

from biomedqa.modeling.base import FORMAT_VERSION
from biomedqa.registry import MODELS, TASKS

FIXTURES = ROOT / "tests" / "fixtures"
each_class = pytest.mark.parametrize("kind", MODELS)


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with fake_hub.serving(tmp_path_factory.mktemp("cache")) as server:
        yield server


@pytest.fixture(scope="module")
def saved(tmp_path_factory, hub):
    """Each class, pushed, and saved in a folder that was then moved. The encoders' folders are gone."""
    root = tmp_path_factory.mktemp("saved")
    result = {}
    for kind, model in every_model(root / "encoders").items():
        pipe = TASKS[model.config.task].pipeline(model, device="cpu")
        pipe.save_pretrained(root / "first place" / kind)
        pipe.push_to_hub(f"lab/{kind}")
        result[kind] = SimpleNamespace(
            task=pipe.task_name,
            folder=root / "second place" / kind,
            answer=close_to(answer(pipe)),
            example=close_to(pipe(TASKS[pipe.task_name].example)),
        )
    shutil.rmtree(root / "encoders")
    (root / "first place").rename(root / "second place")
    return result


@pytest.fixture(scope="module")
def stranger(saved, hub, tmp_path_factory):
    root = tmp_path_factory.mktemp("stranger")
    jobs = {
        kind: {
            "question": QUESTIONS[one.task],
            "folder": str(one.folder),
            "snippet": snippet(hub.repos[f"lab/{kind}"].files()["README.md"].decode()),
            "folder_snippet": snippet((one.folder / "README.md").read_text(encoding="utf-8")),
            "copy": str(root / kind),
            "repo_id": f"stranger/{kind}",
        }
        for kind, one in saved.items()
    }
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {"HF_HOME": str(root / "empty cache"), "HF_ENDPOINT": hub.url, "CUDA_VISIBLE_DEVICES": ""}
    command = [sys.executable, ROOT / "tests" / "support" / "stranger.py"]
    run = subprocess.run(command, input=json.dumps(jobs), env=environment, cwd=root, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr[-4000:]
    return {kind: result | {"copy": root / kind} for kind, result in json.loads(run.stdout).items()}


@each_class
def test_folder_is_whole_with_no_pickle_and_no_local_path(saved, kind, tmp_path_factory):
    files = files_of(saved[kind].folder)
    assert {"config.json", "model.safetensors", "processor_config.json", "tokenizer.json", "README.md"} <= set(files)
    assert {Path(name).suffix for name in files} == {".json", ".safetensors", ".py", ".md"}
    assert json.loads(files["config.json"])["format_version"] == FORMAT_VERSION
    for place in (tmp_path_factory.getbasetemp(), ROOT, sys.prefix):
        assert not [name for name, content in files.items() if f"{place}{os.sep}".encode() in content]


@each_class
def test_travelling_code_needs_only_transformers_torch_and_nltk(saved, kind):
    imported = {name for path in saved[kind].folder.glob("*.py") for name in get_imports(path)}
    with_transformers = {"transformers", "huggingface_hub", "safetensors", "tokenizers", "numpy"}
    assert imported - sys.stdlib_module_names <= with_transformers | {"torch", "nltk"}


@each_class
def test_moved_folder_loads_offline_with_no_remote_code(saved, kind, monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    one = saved[kind]
    model, processor = AutoModel.from_pretrained(one.folder), AutoProcessor.from_pretrained(one.folder)
    assert (type(model), type(processor)) == (MODELS[kind], MODELS[kind].processor_class)
    assert answer(TASKS[one.task].pipeline(model, processor, device="cpu")) == one.answer
    assert answer(pipeline(one.task, model=one.folder, device="cpu")) == one.answer


def test_pipeline_finds_the_task_itself(saved):
    one = saved["yesno-classifier"]
    assert answer(pipeline(model=one.folder, device="cpu")) == one.answer


def test_installed_code_runs_even_when_remote_code_is_trusted(saved):
    pipe = pipeline("cloze-qa", model=saved["aoa-reader"].folder, trust_remote_code=True)
    assert (type(pipe), type(pipe.model)) == (TASKS["cloze-qa"].pipeline, MODELS["aoa-reader"])


@each_class
def test_push_publishes_the_saved_folder_privately(saved, hub, kind):
    repo, local = hub.repos[f"lab/{kind}"], files_of(saved[kind].folder)
    assert repo.private
    assert repo.files() | {"README.md": None} == local | {"README.md": None}
    card = repo.files()["README.md"].decode()
    assert f'model = "lab/{kind}"' in card
    assert ModelCard(card).data.to_dict() == ModelCard(local["README.md"].decode()).data.to_dict()


@each_class
def test_download_needs_no_remote_code(saved, hub, kind):
    hub.requests.clear()
    assert answer(pipeline(saved[kind].task, model=f"lab/{kind}", device="cpu")) == saved[kind].answer
    assert not [path for _, path in hub.requests if path.endswith(".py")]


@each_class
def test_same_scores_without_our_package(saved, stranger, kind):
    result = stranger[kind]
    assert result["module"].startswith("transformers_modules.")
    assert [result[source] for source in ("folder", "parts", "hub")] == [saved[kind].answer] * 3
    assert result["snippet"] == result["folder_snippet"] == saved[kind].example


@each_class
def test_saving_again_without_our_package_gives_the_whole_folder(saved, stranger, kind):
    original, copy = files_of(saved[kind].folder), files_of(stranger[kind]["copy"])
    # Cards are written by the package.
    assert set(copy) == set(original) - {"README.md"}
    assert [name for name in copy if copy[name] != original[name] and not name.endswith(".json")] == []
    assert answer(pipeline(model=stranger[kind]["copy"], device="cpu")) == saved[kind].answer


@each_class
def test_push_without_our_package_is_private(hub, stranger, kind):
    repo = hub.repos[f"stranger/{kind}"]
    assert repo.private and set(repo.files()) == set(files_of(stranger[kind]["copy"]))


def test_member_of_a_loaded_ensemble_leaves_no_path_in_a_new_one(saved, tmp_path):
    members = [AutoModel.from_pretrained(saved[kind].folder) for kind in ("aoa-reader", "scibert-max-reader")]
    MODELS["weighted-ensemble"].from_members(*members).save_pretrained(tmp_path)
    assert "second place" not in (tmp_path / "config.json").read_text()


def test_every_class_has_a_fixture_of_the_current_format():
    kinds = {path.name for path in (FIXTURES / f"format-{FORMAT_VERSION}").iterdir()}
    assert kinds == set(MODELS), "Run python tests/support/make_fixtures.py"


@pytest.mark.parametrize(
    "folder", sorted(FIXTURES.glob("format-*/*")), ids=lambda path: f"{path.parent.name}-{path.name}"
)
def test_published_checkpoint_still_gives_its_scores(folder):
    """These folders stand for what users have published. Mend the code when this fails, never the fixture."""
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    pipe = pipeline(model=folder, dtype="float32", device="cpu")
    assert type(pipe.model) is MODELS[folder.name]
    assert pipe([expected["question"]])[0] == close_to(expected["answer"], 1e-4)
    assert raw_scores(pipe.model, expected["question"]) == close_to(expected["outputs"], 1e-4)


def test_import_loads_neither_datasets_nor_evaluate():
    code = "import sys, biomedqa; print([name for name in ('datasets', 'evaluate') if name in sys.modules])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"
