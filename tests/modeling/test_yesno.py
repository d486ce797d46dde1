import random

import pytest
import tiny
import torch
from transformers import AutoModelForSequenceClassification

from biomedqa.modeling.yesno import YesNoClassifier, YesNoOutput, as_statement
from biomedqa.training.yesno_task import downsample

ITEM = {"question": "Does aspirin reduce risk?", "context": "Aspirin reduces stroke risk."}


def checkpoint(folder, names):
    return tiny.save_encoder("bert", folder, AutoModelForSequenceClassification, id2label=dict(enumerate(names)))


def logit(model):
    return model(**model.processor([ITEM])).passage_logits.item()


def entailment_logits(folder):
    inputs = tiny.make_tokenizer("bert")(ITEM["context"], "aspirin reduce risk.", return_tensors="pt")
    return AutoModelForSequenceClassification.from_pretrained(folder)(**inputs).logits[0].tolist()


def test_named_entailment_labels_are_kept_in_any_order(tmp_path):
    folder = checkpoint(tmp_path, ["ENTAILMENT", "neutral", "Contradiction"])
    entailment, _, contradiction = entailment_logits(folder)
    assert logit(YesNoClassifier.from_encoder(folder)) == pytest.approx(entailment - contradiction, abs=1e-5)


def test_unnamed_labels_are_never_guessed(tmp_path):
    folder = checkpoint(tmp_path, ["LABEL_0", "LABEL_1", "LABEL_2"])
    assert logit(YesNoClassifier.from_encoder(folder)) == 0
    _, contradiction, entailment = entailment_logits(folder)
    stated = YesNoClassifier.from_encoder(folder, nli_labels=["neutral", "contradiction", "entailment"])
    assert logit(stated) == pytest.approx(entailment - contradiction, abs=1e-5)
    for wrong in (["entailment", "neutral"], ["entailment", "entailment", "neutral"], ["a", "b", "c"]):
        with pytest.raises(ValueError, match="nli_labels must name each"):
            YesNoClassifier.from_encoder(folder, nli_labels=wrong)


def decode(bert, logits, relevance, shares, **settings):
    processor = YesNoClassifier.from_encoder(bert, **settings).processor
    context = ["We asked. It works.", "It fails.", "Fins regrow."]
    encoded = processor.encode(processor.read({"question": "Does it work?", "context": context}))
    output = YesNoOutput(None, *(torch.tensor(values, dtype=torch.float) for values in (logits, relevance, shares)))
    (result,) = processor.decode([encoded], output)
    return result, [(one["answer"], context[one["passage"]][one["start"] : one["end"]]) for one in result["evidence"]]


def test_each_passage_votes_with_its_deciding_sentence(bert):
    result, votes = decode(bert, [3, -1, -9], [20, 20, -20], [-0.5, 3.5, -1, -9])
    assert votes == [("yes", "It works."), ("no", "It fails."), ("neither", "Fins regrow.")]
    assert (result["answer"], result["score"]) == ("yes", pytest.approx(torch.tensor(1.0).sigmoid().item()))


def test_mean_pooling_counts_every_passage(bert):
    result, _ = decode(bert, [3, -1, -9], [20, 20, -20], [-0.5, 3.5, -1, -9], pooling="mean")
    assert result["answer"] == "no"


def test_with_no_bearing_passage_the_score_is_a_half(bert):
    result, votes = decode(bert, [5, 5, 5], [-9, -9, -9], [0, 5, 5, 5])
    assert result["score"] == pytest.approx(0.5, abs=0.01)
    assert {vote for vote, _ in votes} == {"neither"}


def test_the_papers_unit_is_the_whole_passage(bert):
    _, votes = decode(bert, [3, 2, 1], [9, 9, 9], [3, 2, 1], unit="passage")
    assert votes[0] == ("yes", "We asked. It works.")


def test_questions_become_statements():
    assert as_statement("Is TNF a kinase ?") == "TNF a kinase."
    assert as_statement("Isoniazid is safe.") == "Isoniazid is safe."


def test_downsampling_is_seeded_and_keeps_the_rarer_answer():
    items = [{"id": number, "answer": "no" if number < 3 else "yes"} for number in range(40)]
    kept = downsample(items, random.Random(1))
    assert sorted(item["answer"] for item in kept) == ["no"] * 3 + ["yes"] * 3
    assert kept == downsample(items, random.Random(1)) != downsample(items, random.Random(2))
    with pytest.raises(ValueError, match="Every training answer is 'yes'"):
        downsample(items[3:], random.Random(1))
