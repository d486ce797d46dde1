import numpy as np
import pytest
import tiny
import torch
from transformers import pipeline

from biomedqa import FieldExtractor
from biomedqa.modeling.extraction import ExtractorOutput, agrees
from biomedqa.pipelines.pipeline_extraction import ExtractionPipeline

TEXT = "İ 😀  the trial of warfarin. " * 12 + "We treated\u00a0120 patients with aspirin and heparin."


@pytest.fixture
def table(encoder):
    """Its network points at 120 for the size, and tags two drugs."""
    pipe = pipeline("extraction", model=tiny.reader(FieldExtractor, encoder, field_names=["size", "drugs", "country"]))
    real = pipe._forward

    def forward(encoded):
        rows = []
        for passage in (passage for one in encoded for passage in one.paper.passages):
            for window in passage.windows:
                logits = np.full((len(window), 3, 5), -12.0)
                logits[0, :, :2] = logits[:, :, 2] = 0
                for row, words, logit in ((0, "120", 6), (1, "aspirin", 6), (1, "heparin", 3)):
                    start = passage.text.find(words)
                    first, last = passage.tokens.covering(start, start + len(words))
                    if start >= 0 and window.first <= first and last <= window.last:
                        first, last = (at + window.passage_at - window.first for at in (first, last))
                        logits[first, row, 0] = logits[last - 1, row, 1] = logit
                        logits[first, row, 4] = logits[first + 1 : last, row, 3] = 12
                rows.append(logits)
        if not rows:
            return real(encoded)
        return ExtractorOutput(logits=torch.tensor(np.concatenate(rows)), question_logits=torch.zeros(1, 5))

    pipe._forward = forward
    return pipe


def test_one_pass_fills_every_field_with_exact_offsets(table):
    row = table(context=TEXT)
    assert (row["size"]["answer"], row["country"]) == ("120", None)
    assert [one["answer"] for one in row["drugs"]["answers"]] == ["aspirin", "heparin"]
    for found in (row["size"], *row["drugs"]["answers"]):
        assert TEXT[found["evidence"][0]["start"] : found["evidence"][0]["end"]] == found["answer"]
        assert 0.9 < found["score"] <= 1


def test_columns_are_given_for_one_item_or_for_all(table):
    items = [{"context": ["None here.", TEXT]}, {"context": TEXT, "columns": ["drugs"]}]
    first, second = table(items, columns=["Size", "country"])
    assert (list(first), list(second)) == (["Size", "country"], ["drugs"])
    assert (first["Size"]["field"], first["Size"]["evidence"][0]["passage"]) == ("size", 1)
    assert list(table(iter(items), columns=["Size", "country"])) == [first, second] and table([]) == []


def test_a_question_goes_to_a_field_only_when_the_model_is_sure(table, monkeypatch):
    monkeypatch.setattr(ExtractionPipeline, "other_reader", lambda pipe, column, papers: [{"answer": column}])
    assert table(context=TEXT, columns=["How many?"]) == {"How many?": {"answer": "How many?"}}
    table.model.questions.bias.data[2] = 9
    assert table(context=TEXT, columns=["How large?"])["How large?"]["field"] == "size"


def test_without_the_package_another_question_is_a_clear_error(table, monkeypatch):
    monkeypatch.setattr(ExtractionPipeline, "other_reader", None)
    with pytest.raises(ValueError, match="none of this model's fields"):
        table(context=TEXT, columns=["Who paid?"])


@pytest.mark.parametrize("item", [{"context": " "}, {"context": TEXT, "columns": "size"}, {"question": "Who?"}])
def test_bad_items_are_named(table, item):
    with pytest.raises(ValueError, match="Item 1: '(context|columns)'"):
        table([{"context": TEXT}, item])


def test_an_unknown_field_teaches_nothing_and_new_fields_keep_the_old_ones(bert):
    model = tiny.reader(FieldExtractor, bert, field_names=["size", "drugs"])
    item = {"context": TEXT, "spans": {"size": [{"start": TEXT.index("120"), "end": TEXT.index("120") + 3}]}}
    model(**model.processor([item], with_labels=True)).loss.backward()
    assert model.spans.weight.grad[:5].any() and not model.spans.weight.grad[5:].any()
    torch.nn.init.normal_(model.spans.weight)
    before = model(**model.processor([item])).logits
    model.add_fields(["drugs", "funder"])
    assert model.config.field_names == ["size", "drugs", "funder"]
    torch.testing.assert_close(model(**model.processor([item])).logits[:, :2], before)


@pytest.mark.parametrize(
    "cell, span, right",
    [
        ("120 women", "120", True),
        ("121 women", "120 women", False),
        ("the placebo", "a placebo", True),
        ("women", "older women with gout", False),
        ("the", "a", False),
    ],
)
def test_when_a_cell_is_right(cell, span, right):
    assert agrees(cell, span) == right
