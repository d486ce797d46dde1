"""Model cards, written from a config's `provenance`."""

import hashlib
import inspect
import json
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml
from huggingface_hub import ModelCard, ModelCardData

logger = logging.getLogger(__name__)

_PASSAGE = "Imatinib inhibits the BCR-ABL kinase and is the first treatment for chronic myeloid leukaemia."
EXAMPLES: dict[str, dict[str, Any]] = {
    "cloze-qa": {
        "context": "Patients on warfarin had more bleeding than patients on aspirin.",
        "question": "XXXX raises the risk of bleeding.",
        "candidates": ["warfarin", "aspirin"],
    },
    "factoid-qa": {"question": "Which kinase does imatinib inhibit?", "context": _PASSAGE},
    "list-qa": {"question": "Which drugs inhibit BCR-ABL?", "context": "Imatinib and dasatinib inhibit BCR-ABL."},
    "yesno-qa": {"question": "Does imatinib inhibit a kinase?", "context": _PASSAGE},
    "ideal-answer": {"question": "How does imatinib work?", "context": _PASSAGE},
}
_LIMITS = (
    "For research on the literature. **Not for clinical use**: it is no medical device, and its answers can be wrong.",
    "It reads English, and knows only the passages that it is given. Check each answer against them.",
    "The scores hold for the data named beside them. Dev data also chose the epoch and any thresholds.",
    "The code is under Apache-2.0. The terms of the base model and of the training data also bind the weights.",
)
# A saved folder can't know where it will be moved to; a push puts the repository's id here.
_HERE = 'model = "."  # this folder'
_OUR_METADATA = ("base_model", "base_model_relation", "model-index")
_SEAL = re.compile(r"\n<!-- biomedqa card (\w+):.*-->\n\Z")


def render_card(model_class: type, config: Any, starter: bool = False) -> str:
    """The card of a checkpoint, or of a starter as it is used from the package."""
    title = f"biomedqa {config.task} starter" if starter else f"{config.model_type} for {config.task}"
    summary = (inspect.getdoc(inspect.getmodule(model_class)) or "").partition("\n\n")[0].replace("\n", " ")
    run = config.provenance
    blocks = [f"---\n{_metadata(config, title, starter)}\n---", f"# {title}", summary]
    if not config.trained:
        blocks.append("**This model's head is untrained.** Pipelines refuse it until it has been trained.")
    blocks += ["## Use", _usage(config.task, starter), "## Scores", *_scores(config), "## Model", *_model(config)]
    for role, member in _members(config):
        blocks += [
            f"### {role.removesuffix('_config').capitalize()} member",
            *_model(member),
            *_scores(member),
            *_training(member.provenance, "####"),
        ]
    blocks += ["## Training", *_training(run, "###"), "## Limits"]
    blocks.append("\n".join(f"- {limit}" for limit in (*_LIMITS, _text(run.get("notes") or "")) if limit))
    card = "\n\n".join(block for block in blocks if block) + "\n"
    return card if starter else _sealed(card)


def save_card(model: Any, folder: Path) -> None:
    path = folder / "README.md"
    if path.exists() and not is_generated(path.read_text(encoding="utf-8", errors="replace")):
        logger.warning("%s holds text that biomedqa did not write, so it is kept. Delete it for a new card.", path)
    else:
        path.write_text(render_card(type(model), model.config), encoding="utf-8", newline="\n")


def address_card(card: str, repo_id: str, tags: Sequence[str], published: str) -> str:
    """The card as it reads in a repository. Metadata that only the `published` card has, such as a licence, stays."""
    text = card.replace(_HERE, f'model = "{repo_id}"')
    parsed, earlier = _parsed(text), _parsed(published or "---\n{}\n---\n")
    own = parsed.data.to_dict()
    added = {key: value for key, value in earlier.data.to_dict().items() if key not in (*own, *_OUR_METADATA)}
    if tags:
        added["tags"] = list(dict.fromkeys([*own.get("tags", []), *tags]))
    if added:
        for key, value in added.items():
            parsed.data[key] = value
        text = str(parsed)
    return _sealed(_SEAL.sub("", text)) if is_generated(card) else text


def _parsed(card: str) -> ModelCard:
    try:
        return ModelCard(card, ignore_metadata_errors=True)
    except yaml.YAMLError as error:
        raise ValueError(f"The header of README.md is not valid YAML. Mend it, or delete the file. {error}") from None


def is_generated(card: str) -> bool:
    """Whether a card may be replaced with no loss: it is as we wrote it, or it is the stock Trainer's blank form."""
    return card == _sealed(_SEAL.sub("", card)) or card.count("More information needed") >= 3


def _sealed(card: str) -> str:
    digest = hashlib.sha256(card.encode()).hexdigest()[:12]
    return f"{card}\n<!-- biomedqa card {digest}: saving a model replaces this file unless it has been edited. -->\n"


def _members(config: Any) -> list[tuple[str, Any]]:
    parts = [(name, getattr(config, name, None)) for name in config.sub_configs]
    return [(name, part) for name, part in parts if hasattr(part, "provenance")]


def _metadata(config: Any, title: str, starter: bool) -> str:
    runs = [config.provenance, *(member.provenance for _, member in _members(config))]
    # An encoder from a folder has no revision, and no hub id to link to.
    bases = list(dict.fromkeys(run["base_model"] for run in runs if run.get("base_revision")))
    results = [
        {
            "task": {"type": "question-answering", "name": config.task},
            "dataset": {"type": _slug(entry["dataset"]), "name": entry["dataset"], "split": entry["split"]},
            "metrics": [{"type": name, "value": round(value, 4)} for name, value in entry["metrics"].items()],
        }
        for entry in config.provenance.get("scores", [])
        if entry["metrics"]
    ]
    data = ModelCardData(
        language="en",
        library_name="transformers",
        pipeline_tag="question-answering",
        tags=["biomedqa", "biomedical", config.task],
        base_model=bases or None,
        base_model_relation=("adapter" if starter else "merge" if runs[1:] else "finetune") if bases else None,
        # The hub's own widget runs extractive models only.
        inference=False,
    )
    data["model-index"] = [{"name": title, "results": results}]
    return data.to_yaml()


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-") or "data"


def _usage(task: str, starter: bool) -> str:
    fields = "".join(f"    {name}={json.dumps(value)},\n" for name, value in EXAMPLES.get(task, {}).items())
    call = f"result = reader(\n{fields})\nprint(result)\n```"
    if starter:
        return (
            "```python\nimport biomedqa  # registers the pipeline and its starter\n"
            "from transformers import pipeline\n\n"
            f'reader = pipeline("{task}")\n{call}\n\n'
            "The first use downloads the base model. The package holds the head and a low-rank update."
        )
    return (
        f"```python\nfrom transformers import pipeline\n\n{_HERE}\n"
        f'reader = pipeline("{task}", model=model, trust_remote_code=True)\n{call}\n\n'
        "This needs Python 3.11 or later, `transformers` 5, `torch` and `nltk`, and runs the files beside this card. "
        "With the biomedqa package, `import biomedqa` first and leave out `trust_remote_code`."
    )


def _scores(config: Any) -> Iterator[str]:
    run = config.provenance
    # A cloze score means little without knowing whether the model saw names or identifiers.
    mode = {"Entity mode": config.entity_mode} if hasattr(config, "entity_mode") else {}
    rows = [
        (entry["dataset"], entry["split"], *mode.values(), name, round(value, 4))
        for entry in run.get("scores", [])
        for name, value in entry["metrics"].items()
    ]
    if rows:
        yield _table(("Data", "Split", *mode, "Metric", "Value"), rows)
    elif run.get("stages"):
        yield "None: the weights were trained further after the run that is described below."
    else:
        yield "None were recorded."


def _model(config: Any) -> Iterator[str]:
    run = config.provenance
    casing = {True: "text is lower-cased", False: "text is read as written"}
    facts = {
        "Model type": config.model_type,
        "Base model": run.get("base_model"),
        "Base revision": run.get("base_revision") or (run.get("base_model") and "none: it came from a folder"),
        "Casing": casing.get(config.lower_case),
        "Checkpoint format": config.format_version,
    }
    yield _table(("Property", "Value"), [(name, value) for name, value in facts.items() if value is not None])
    yield _settings({name: value for name, value in config.settings().items() if name != "lower_case"})


def _training(run: dict[str, Any], level: str) -> Iterator[str]:
    stages = [*run.get("earlier_stages", []), *run.get("stages", [])]
    if not stages:
        yield "It was not trained by a biomedqa recipe, so no data or settings were recorded."
        return
    processes = f", {run['processes']} processes" if run.get("processes", 1) > 1 else ""
    yield f"Recipe: {_text(run.get('recipe'))}. Hardware: {_text(run.get('hardware'))}{processes}."
    yield _text(run.get("data_credit") or "")
    for number, stage in enumerate(stages, 1):
        if len(stages) > 1:
            yield f"{level} Stage {number}"
        files = [(split, file["name"], file["sha256"]) for split in ("train", "dev") for file in stage.get(split, [])]
        settings = {"training examples": stage.get("examples")} | stage["settings"]
        yield _folded("Data files", _table(("Split", "File", "SHA-256, uncompressed"), files))
        yield _folded("Settings", _settings(settings))


def _settings(settings: dict[str, Any]) -> str:
    """Fitted weights are kept as settings too, and are too long to read."""
    rows = [(name, value) for name, value in settings.items() if value not in (None, [], "")]
    shown = [(name, value if len(str(value)) <= 200 else "see config.json") for name, value in rows]
    return _table(("Setting", "Value"), shown)


def _folded(title: str, block: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{block}\n\n</details>"


def _table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    lines = [header, ["---"] * len(header), *([_text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _text(value: Any) -> str:
    """A user's text as Markdown that shows just that text, on one line."""
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    text = " ".join(str(value).split()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    text = re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]", r"\\\g<0>", text)
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", text)
