"""The text of a model card, written from a config's `provenance`."""

import inspect
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from urllib.parse import quote

from huggingface_hub import ModelCardData

from ..modeling.base import Provenance, ReaderConfig
from ..registry import MODELS, TASKS

_LIMITS = (
    "For research on the literature. **Not for clinical use**: it is no medical device, and its answers can be wrong.",
    "It reads English, and knows only the passages that it is given. Check each answer against them.",
    "The scores hold for the data named beside them. Dev data also chose the epoch and any thresholds.",
)
# A saved folder can't know where it will be moved to; a push puts the repository's id here.
THIS_FOLDER = 'model = "."  # this folder'


def render_card(config: ReaderConfig, starter: bool = False) -> str:
    """The card of a checkpoint, or of a starter as it is used from the package."""
    title = f"biomedqa {config.task} starter" if starter else f"{config.model_type} for {config.task}"
    summary = (
        (inspect.getdoc(inspect.getmodule(MODELS.get(config.model_type, type(config)))) or "")
        .partition("\n\n")[0]
        .replace("\n", " ")
    )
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
    blocks += ["## Training", *_training(run, "###"), "## Licences", _licences(config), "## Limits"]
    blocks.append("\n".join(f"- {limit}" for limit in (*_LIMITS, _text(run.get("notes") or "")) if limit))
    return "\n\n".join(block for block in blocks if block) + "\n"


def _members(config: ReaderConfig) -> list[tuple[str, ReaderConfig]]:
    parts = [(name, getattr(config, name)) for name in config.sub_configs]
    return [(name, part) for name, part in parts if hasattr(part, "provenance")]


def _runs(config: ReaderConfig) -> list[Provenance]:
    return [config.provenance, *(member.provenance for _, member in _members(config))]


def _licences(config: ReaderConfig) -> str:
    lines = ["Code: Apache-2.0."]
    for run in _runs(config):
        if base := run.get("base_model"):
            name = _text(base)
            if run.get("base_revision"):
                name = f"[{name}](https://huggingface.co/{quote(base)}), by {_text(base.partition('/')[0])}"
            changed = "" if run.get("base_unchanged") else " Its weights were changed by training."
            lines.append(f"Base model: {name}. {licence_sentence(run.get('base_licence'))}{changed}")
        for data in (*run.get("earlier_data", []), run):
            if data.get("data_terms") or data is run and run.get("stages"):
                lines.append(f"Training data: {_text(data.get('data_terms') or 'its terms were not recorded.')}")
    lines.append("The terms of the base model and of the training data both bind these weights.")
    return "\n".join(f"- {line}" for line in dict.fromkeys(lines))


def licence_sentence(licence: str | None) -> str:
    if not licence:
        return "Its licence was not found, so check it before you publish."
    # Creative Commons asks for a link to the licence as part of the credit.
    if found := re.fullmatch(r"cc-(by[a-z-]*)-(\d\.\d)", licence):
        kind, version = found.groups()
        return f"Licence: [CC {kind.upper()} {version}](https://creativecommons.org/licenses/{kind}/{version}/)."
    return f"Licence: {_text(licence)}."


def _metadata(config: ReaderConfig, title: str, starter: bool) -> str:
    runs = _runs(config)
    licences = list(dict.fromkeys(run["base_licence"] for run in runs if run.get("base_licence")))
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
        license=licences[0] if len(licences) == 1 else "other" if licences else None,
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
    example = TASKS[task].example if task in TASKS else {}
    fields = "".join(f"    {name}={json.dumps(value)},\n" for name, value in example.items())
    call = f"result = reader(\n{fields})\nprint(result)\n```"
    if starter:
        return (
            "```python\nimport biomedqa  # registers the pipeline and its starter\n"
            "from transformers import pipeline\n\n"
            f'reader = pipeline("{task}")\n{call}\n\n'
            "The first use downloads the base model. The package holds the head and a low-rank update."
        )
    return (
        f"```python\nfrom transformers import pipeline\n\n{THIS_FOLDER}\n"
        f'reader = pipeline("{task}", model=model, trust_remote_code=True)\n{call}\n\n'
        "This needs Python 3.11 or later, `transformers` 5, `torch` and `nltk`, and runs the files beside this card. "
        "With the biomedqa package, `import biomedqa` first and leave out `trust_remote_code`."
    )


def _scores(config: ReaderConfig) -> Iterator[str]:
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


def _model(config: ReaderConfig) -> Iterator[str]:
    run = config.provenance
    casing: dict[bool | None, str] = {True: "text is lower-cased", False: "text is read as written"}
    facts = {
        "Model type": config.model_type,
        "Base model": run.get("base_model"),
        "Base revision": run.get("base_revision") or (run.get("base_model") and "none: it came from a folder"),
        "Casing": casing.get(config.lower_case),
        "Checkpoint format": config.format_version,
    }
    yield _table(("Property", "Value"), [(name, value) for name, value in facts.items() if value is not None])
    yield _settings({name: value for name, value in config.settings().items() if name != "lower_case"})


def _training(run: Provenance, level: str) -> Iterator[str]:
    stages = [*run.get("earlier_stages", []), *run.get("stages", [])]
    if not stages:
        yield "It was not trained by a biomedqa recipe, so no data or settings were recorded."
        return
    processes = f", {run['processes']} processes" if run.get("processes", 1) > 1 else ""
    yield f"Recipe: {_text(run.get('recipe'))}. Hardware: {_text(run.get('hardware'))}{processes}."
    yield from dict.fromkeys(_text(data.get("data_credit") or "") for data in (*run.get("earlier_data", []), run))
    for number, stage in enumerate(stages, 1):
        if len(stages) > 1:
            yield f"{level} Stage {number}"
        files = [(split, file["name"], file["sha256"]) for split in ("train", "dev") for file in stage.get(split, [])]
        settings = {"training examples": stage.get("examples")} | stage["settings"]
        yield _folded("Data files", _table(("Split", "File", "SHA-256, uncompressed"), files))
        yield _folded("Settings", _settings(settings))


def _settings(settings: Mapping[str, object]) -> str:
    """Fitted weights are kept as settings too, and are too long to read."""
    rows = [(name, value) for name, value in settings.items() if value not in (None, [], "")]
    shown = [(name, value if len(str(value)) <= 200 else "see config.json") for name, value in rows]
    return _table(("Setting", "Value"), shown)


def _folded(title: str, block: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{block}\n\n</details>"


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([_text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _text(value: object) -> str:
    """A user's text as Markdown that shows just that text, on one line."""
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    text = " ".join(str(value).split()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    text = re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]", r"\\\g<0>", text)
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", text)
