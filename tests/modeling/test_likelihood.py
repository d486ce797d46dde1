import pytest
import tiny
import torch
from cloze_samples import FILLER, PLAIN, ROW, drug_questions, scores, write_lines
from transformers import AutoModel, pipeline

from biomedqa import LikelihoodReader, MentionReader, WeightedEnsemble
from biomedqa.hub.cards import render_card
from biomedqa.modeling import likelihood
from biomedqa.training.recipe import load_recipe
from biomedqa.training.run import train


def texts(model, item):
    """What the language model reads: the context, then each candidate's branch."""
    batch, tokenizer = model.processor([item]), model.processor.tokenizer
    parts = [batch["input_ids"][batch["branches"] == branch] for branch in batch["branches"].unique()]
    return [tokenizer.decode(part, skip_special_tokens=True) for part in parts]


@pytest.mark.parametrize("family", ["llama", "gpt2"])
@pytest.mark.parametrize("branch_tokens", [1024, 1])
def test_scores_are_those_of_a_plain_call_for_each_candidate(bert, monkeypatch, family, branch_tokens):
    monkeypatch.setattr(likelihood, "_BRANCH_TOKENS", branch_tokens)
    model = LikelihoodReader.from_encoder(tiny.language_model(bert, family))
    tokenizer, totals = model.processor.tokenizer, []
    stem = tokenizer(f"Abstract: {PLAIN['context']}").input_ids[:-1]
    for name in ("warfarin", "bleeding", "aspirin", "breast cancer"):
        title = tokenizer("Title: " + PLAIN["question"].replace("XXXX", name), add_special_tokens=False).input_ids
        logs = model.encoder(torch.tensor([stem + title])).logits[0].log_softmax(-1)
        totals.append(sum(logs[len(stem) + at, token] for at, token in enumerate(title[1:])))
    ours = model(**model.processor([ROW, PLAIN])).logits[1]
    torch.testing.assert_close(ours, torch.stack(totals).log_softmax(0), atol=1e-4, rtol=1e-4)


def test_a_biomrc_row_is_read_as_prose(encoders):
    model = LikelihoodReader.from_encoder(tiny.language_model(encoders["roberta"]))
    row = ROW | {"abstract": "@entity1 had @entity7 ( @entity3 ) with @entity12 ."}
    context, *titles = texts(model, row)
    assert context == "Abstract: Patients had breast cancer (lung cancer) with warfarin."
    assert titles[3] == "\n\nTitle: Warfarin causes breast cancer in patients."


def test_of_a_long_text_the_part_most_like_the_question_is_read(bert):
    context = FILLER * 40 + "Warfarin causes bleeding, aspirin does not. " + FILLER * 40
    assert "warfarin causes bleeding" in texts(tiny.reader(LikelihoodReader, bert), PLAIN | {"context": context})[0]


def test_a_model_that_is_not_causal_is_refused(bert):
    with pytest.raises(ValueError, match="needs a causal language model"):
        LikelihoodReader.from_encoder(bert)


@pytest.mark.parametrize("shortlist", [0.2, 0.49])
def test_second_member_reads_and_moves_only_the_shortlist(bert, shortlist):
    first, second = (tiny.reader(kind, bert) for kind in (MentionReader, LikelihoodReader))
    model = WeightedEnsemble.from_members(first, second, shortlist=shortlist, trained=True)
    read = []
    model.members[1].get_input_embeddings().register_forward_hook(lambda _, ids, __: read.append(ids[0].numel()))
    items = [PLAIN, ROW, *drug_questions(6)]
    answers = [list(map(scores, pipeline("cloze-qa", model=one)(items))) for one in (first, second, model)]
    moved = 0
    for own, other, joint in zip(*answers, strict=True):
        listed = [name for name in own if own[name] >= shortlist]
        share = sum(own[name] for name in listed) / sum(other[name] for name in listed) if listed else 0
        mean = own | {name: (own[name] * other[name] * share) ** 0.5 for name in listed}
        assert joint == pytest.approx({name: value / sum(mean.values()) for name, value in mean.items()}, abs=2e-3)
        moved += len(listed) > 1
    assert bool(read) == bool(moved) == (shortlist == 0.2)


def test_recipe_fits_an_ensemble_of_trained_readers(bert, tmp_path):
    tiny.reader(MentionReader, bert).save_pretrained(tmp_path / "first")
    readers = [str(tmp_path / "first"), tiny.language_model(bert)]
    data = {
        name: write_lines(tmp_path / f"{name}.jsonl", drug_questions(16, at))
        for at, name in enumerate(["train", "dev"])
    }
    model = train(load_recipe("ensemble-lm", readers=readers, output=str(tmp_path / "run"), epochs=1, cpu=True, **data))
    loaded = AutoModel.from_pretrained(tmp_path / "run")
    assert [type(member) for member in loaded.members] == [MentionReader, LikelihoodReader]
    assert model.config.provenance["stages"][0]["examples"] == 16
    answers = [scores(pipeline("cloze-qa", model=one)(PLAIN)) for one in (model, loaded)]
    assert answers[0] == pytest.approx(answers[1])
    assert str(tmp_path.parent) not in (tmp_path / "run" / "config.json").read_text()
    assert render_card(loaded.config).count("Its weights were changed by training") == 1


def test_likelihood_reader_can_be_trained_further(bert, tmp_path):
    data = {
        name: write_lines(tmp_path / f"{name}.jsonl", drug_questions(96, at))
        for at, name in enumerate(["train", "dev"])
    }
    settings = {"encoder": tiny.language_model(bert), "encoder_lr": 1e-2, "epochs": 8, "batch_size": 8, "cpu": True}
    model = train(
        load_recipe("mention-adapt", model="likelihood-reader", output=str(tmp_path / "run"), **data, **settings)
    )
    assert model.config.provenance["scores"][0]["metrics"]["accuracy"] >= 0.6
    assert "Its weights were changed by training" in render_card(model.config)


@pytest.mark.parametrize(
    ("recipe", "settings", "message"),
    [
        ("ensemble-lm", {"readers": ["cloze-qa"]}, "two `readers`"),
        ("ensemble-lm", {"shortlist": 0.6}, "below 0.5"),
        ("ensemble-lm", {"start_from": "runs/earlier"}, "set `holdout`"),
        ("mention-adapt", {"readers": ["a", "b"]}, "Only an ensemble"),
    ],
)
def test_bad_settings_are_refused(recipe, settings, message):
    with pytest.raises(ValueError, match=message):
        load_recipe(recipe, **settings)
