"""Model cards: what a run puts on them, and those of the starters."""

import hashlib
import json
from pathlib import Path

import fake_hub
import pytest
from checkpoints import QUESTIONS, small_reader, snippet
from huggingface_hub import ModelCard
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from places import ROOT

from biomedqa import MentionReader, WeightedEnsemble
from biomedqa.cli.main import main
from biomedqa.hub.adapters import starter_card
from biomedqa.hub.cards import render_card
from biomedqa.registry import TASKS

CARDS = ROOT / "model_cards"


def test_card_of_a_pushed_run(bert, tmp_path):
    data = tmp_path / "rows.jsonl"
    data.write_text((json.dumps(QUESTIONS["cloze-qa"] | {"answer": "warfarin"}) + "\n") * 4)
    dev = tmp_path / "dev.jsonl"
    dev.write_text(json.dumps(QUESTIONS["cloze-qa"] | {"question": "XXXX inhibits it.", "answer": "imatinib"}) + "\n")
    settings = {"model": "mention-reader", "encoder": "lab/encoder", "train": str(data), "dev": str(dev), "epochs": 1}
    settings |= {"data_name": "Bleeding trials", "data_credit": "Invented for this test.", "head_size": 4, "cpu": True}
    settings |= {"data_terms": "Free for any use."}
    (tmp_path / "mine.yaml").write_text(json.dumps(settings))
    with fake_hub.serving(tmp_path / "cache") as hub:
        hub.add("lab/encoder", Path(bert))
        commit = hub.repos["lab/encoder"].commit("main", {"README.md": b"---\nlicense: cc-by-4.0\n---\n"})
        flags = ["--output", str(tmp_path / "run"), "--push-to-hub", "lab/reader"]
        assert main(["train", "--recipe", str(tmp_path / "mine.yaml"), *flags]) == 0
    repo = hub.repos["lab/reader"]
    assert repo.private
    assert not [name for name, content in repo.files().items() if str(tmp_path).encode() in content]

    card = ModelCard(repo.files()["README.md"].decode())
    (scores,) = json.loads(repo.files()["config.json"])["provenance"]["scores"]
    assert (card.data.base_model, card.data.pipeline_tag) == (["lab/encoder"], "question-answering")
    assert card.data.license == "cc-by-4.0"
    results = {result.metric_type: result.metric_value for result in card.data.eval_results}
    assert results == pytest.approx(scores["metrics"], abs=1e-4) and "accuracy" in results
    assert {(one.dataset_name, one.dataset_split) for one in card.data.eval_results} == {("Bleeding trials", "dev")}
    for fact in (
        f"| Base revision | {commit} |",
        f"| train | rows.jsonl | {hashlib.sha256(data.read_bytes()).hexdigest()} |",
        f"| Bleeding trials | dev | names | accuracy | {results['accuracy']} |",
        "Invented for this test.",
        "Training data: Free for any use.",
        "[lab/encoder](https://huggingface.co/lab/encoder), by lab. Licence: [CC BY 4.0](https://creativecommons.org/",
        "| Casing | text is lower-cased |",
        "| head_size | 4 |",
        "Not for clinical use",
    ):
        assert fact in card.text


def test_encoder_from_a_folder_is_named_but_not_linked(bert):
    card = ModelCard(render_card(MentionReader.from_encoder(bert).config))
    assert card.data.base_model is None
    assert "| Base model | bert |" in card.text and "head is untrained" in card.text


def test_ensemble_card_describes_both_members(encoders):
    members = small_reader("aoa-reader", encoders["bert"]), small_reader("scibert-max-reader", encoders["roberta"])
    card = render_card(WeightedEnsemble.from_members(*members).config)
    assert card.index("| Base model | bert |") < card.index("| Base model | roberta |")
    assert "text is lower-cased" in card and "text is read as written" in card


@given(st.lists(st.sampled_from([*"ab_*|`\\[]()<>&#!~-+=:.1 \n", "<script>", "&lt;", "---", "```"]), max_size=12))
def test_users_text_stays_text(pieces):
    text = "".join(pieces) + "z"
    run = {"stages": [{"settings": {}}], "data_credit": text, "notes": text}
    run["scores"] = [{"dataset": text, "split": "dev", "metrics": {"accuracy": 0.5}}]
    card = ModelCard(render_card(MentionReader.config_class(provenance=run)))
    assert card.data.eval_results[0].dataset_name == text
    inlines = [token.children for token in MarkdownIt("js-default").parse(card.text) if token.type == "inline"]
    plain = [parts[0].content for parts in inlines if [part.type for part in parts] == ["text"]]
    assert plain.count(" ".join(text.split())) == 3


@pytest.mark.parametrize("task", TASKS)
def test_starter_card_is_current(task):
    card = (CARDS / f"{task}.md").read_text(encoding="utf-8")
    assert card == starter_card(task), "Run python scripts/render_cards.py"
    data = ModelCard(card).data
    assert data.base_model and data.eval_results and data.license
    assert "not recorded" not in card and "not found, so check" not in card


@pytest.mark.parametrize("task", TASKS)
def test_snippet_on_a_starter_card_gives_the_right_answer(task):
    """Downloads each base model once."""
    names = {}
    exec(snippet(starter_card(task)), names)
    result = names["result"]
    if task == "evidence":
        assert (result["type"], result["evidence"][0]["stance"]) == ("yesno", "for")
    elif task == "extraction":
        assert [cell["answer"] for cell in result.values()] == ["120", "placebo", "12 weeks"]
    else:
        expected = {
            "cloze-qa": "warfarin",
            "factoid-qa": "BCR-ABL",
            "list-qa": "dasatinib",
            "yesno-qa": "yes",
            "ideal-answer": "inhibits the BCR-ABL kinase",
        }
        assert expected[task] in (result.get("answer") or [one["answer"] for one in result["answers"]])
