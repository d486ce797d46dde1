import json
import random

import pytest
import tiny
import torch
from cloze_samples import DRUGS, FILLER, ROW, drug_questions, write_lines

from biomedqa import MentionReader
from biomedqa.data.cloze_dataset import load_cloze
from biomedqa.training.cloze_blanks import Passes, collate_shared, hiding_each_other
from biomedqa.training.cloze_task import ClozeTask
from biomedqa.training.recipe import load_recipe
from biomedqa.training.run import train


def siblings(first, second, third, filler=""):
    """Three questions on one sentence."""
    sentences = [f"{first} blocks kinase.", f"the dose of {second} fell.", f"the risk with {third} fell."]
    context = filler + " ".join(random.Random(first + second + third).sample(sentences, 3))
    sentence, drugs = f"{first} inhibits kinase, dose of {second} fell, risk with {third}", [first, second, third]
    return [
        {"context": context, "question": sentence.replace(drug, "XXXX"), "candidates": drugs, "answer": drug}
        for drug in drugs
    ]


def encode(model, rows):
    return list(map(model.processor.encode, hiding_each_other(list(map(model.processor.read, rows)), rows)))


def test_passes_hold_each_question_once_and_never_mix_sentences(tmp_path):
    rows = siblings(*DRUGS[:3]) + siblings(*DRUGS[3:]) + drug_questions(1)
    rows += [ROW, ROW | {"title": "@entity12 causes XXXX in @entity1 .", "answer": "@entity7"}]
    passes = Passes(load_cloze([write_lines(tmp_path / "rows.jsonl", rows)]), blanks=2, seed=0)
    groups = [[rows.index(json.loads(row)) for row in item["rows"]] for item in passes]
    assert sorted(index for group in groups for index in group) == list(range(9))
    assert sorted("".join("aaabbbcdd"[index] for index in group) for group in groups) == [
        "a",
        "aa",
        "b",
        "bb",
        "c",
        "dd",
    ]


@pytest.mark.parametrize("asked", [(0, 1), (0, 2), (2, 1), (0, 1, 2)])
def test_no_answer_of_a_pass_shows_in_its_question(encoder, asked):
    model, drugs = tiny.reader(MentionReader, encoder), DRUGS[:3]
    tokenizer = model.processor.tokenizer

    def spelt(ids):
        return "".join(piece.strip("#Ġ") for piece in tokenizer.convert_ids_to_tokens(ids.tolist()))

    for place, one in zip(asked, encode(model, [siblings(*drugs)[at] for at in asked]), strict=True):
        tokens = model.processor.tokenize(one.question)
        shown = spelt(tokens.question_ids)
        assert [drug in shown for drug in drugs] == [at not in asked for at in range(3)]
        masks = (tokens.question_ids == tokenizer.mask_token_id).nonzero()[0].tolist()
        assert masks == tokens.blanks.tolist()
        assert masks.index(tokens.blank) == sorted(asked).index(place)
        named = [spelt(tokens.question_ids[start:end]) for _, start, end in tokens.question_mentions]
        assert named == [drug for at, drug in enumerate(drugs) if at not in asked]


def test_shared_windows_give_the_scores_of_separate_ones(encoder):
    model = tiny.reader(MentionReader, encoder)
    groups = [siblings(*DRUGS[:3], FILLER * 30), [ROW], siblings(*DRUGS[3:])[:2]]
    encoded = [one for group in groups for one in encode(model, group)]
    shared, separate = collate_shared(model.processor, encoded), model.processor.collate(encoded)
    assert len(encoded[0].windows) > 1
    assert len(shared["window_lengths"]) == sum(len(encoded[first].windows) for first in (0, 3, 4))
    torch.testing.assert_close(model(**shared).logits, model(**separate).logits, atol=1e-4, rtol=1e-4)


def test_reader_trained_on_several_blanks_answers_single_ones(bert, tmp_path):
    def rows(count, seed):
        generator = random.Random(seed)
        return [row for _ in range(count) for row in siblings(*generator.sample(DRUGS, 3))]

    data = {
        name: write_lines(tmp_path / f"{name}.jsonl", rows(size, size)) for name, size in (("train", 64), ("dev", 10))
    }
    settings = {"precision": "fp32", "cpu": True, "encoder_lr": 1e-2, "head_lr": 1e-2, "epochs": 4, "batch_size": 8}
    model = train(
        load_recipe("mention-adapt", encoder=bert, output=str(tmp_path / "run"), blanks=3, **data, **settings)
    )
    assert model.config.provenance["stages"][0]["examples"] == 64
    assert model.config.provenance["scores"][0]["metrics"]["accuracy"] >= 0.9


def test_teacher_is_asked_each_question_with_its_one_blank(bert, tmp_path):
    tiny.reader(MentionReader, bert).save_pretrained(tmp_path)
    model = tiny.reader(MentionReader, bert)
    task = ClozeTask(load_recipe("mention-adapt", blanks=3, teacher=str(tmp_path), precision="fp32"), model)
    batch = task.collator()([{"rows": list(map(json.dumps, siblings(*DRUGS[:3])))}])
    assert [len(one["window_lengths"]) for one in (batch, batch["teacher"])] == [1, 3]
    assert (batch["teacher"]["input_ids"] == model.processor.tokenizer.mask_token_id).sum() == 3
    assert task.loss(model, batch).isfinite()


def test_only_the_mention_reader_takes_several_blanks():
    with pytest.raises(ValueError, match="Only a mention-reader"):
        load_recipe("aoa-cpu", blanks=2)
