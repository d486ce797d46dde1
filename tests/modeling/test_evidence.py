import pytest
import tiny
import torch
from transformers import AutoModel, DebertaV2Config, pipeline

from biomedqa import EvidenceReader, YesNoVoter
from biomedqa.modeling.claims import opposite
from biomedqa.modeling.encoders import skip_unused_distances
from biomedqa.modeling.paper_context import Mark, PaperContext

PAPER = "İ trial. METHODS: We gave  warfarin. RESULTS: Warfarin raised the risk of bleeding. Stroke fell."


def random_head(model, seed):
    torch.manual_seed(seed)
    torch.nn.init.normal_(model.head.weight)
    model.head.bias.data[7] = 2  # leans to "for"
    return model


@pytest.mark.parametrize("seed", range(5))
def test_a_claim_and_its_opposite_never_both_get_yes(bert, seed):
    pipe = pipeline("evidence", model=random_head(tiny.reader(EvidenceReader, bert), seed))
    up, down = (
        pipe(question=f"Does warfarin {verb} the risk?", context=PAPER)["evidence"] for verb in ("raise", "lower")
    )
    assert not any(one["stance"] == other["stance"] == "for" for one, other in zip(up, down, strict=True))


def test_named_sentences_get_the_same_judgement_alone_or_in_a_batch(encoder):
    pipe = pipeline("evidence", model=random_head(tiny.reader(EvidenceReader, encoder), 0))
    item = {"question": "Does warfarin raise the risk?", "context": PAPER}
    every = pipe([{"question": "What?", "context": PAPER * 9}, item])[1]["evidence"]
    assert PAPER[every[2]["start"] : every[2]["end"]] == "Warfarin raised the risk of bleeding."
    [alone] = pipe(item | {"sentences": every[2:3]})["evidence"]
    assert alone["score"] == pytest.approx(every[2]["score"], abs=1e-5) and alone["stance"] == every[2]["stance"]


def test_a_sentence_outside_the_context_is_refused(bert):
    with pytest.raises(ValueError, match="which 'context' lacks"):
        pipeline("evidence", model=tiny.reader(EvidenceReader, bert))(
            question="Why?", context="Short.", sentences=[{"passage": 0, "start": 0, "end": 99}]
        )


def test_the_voter_trains_from_plain_answers(bert):
    model = tiny.reader(YesNoVoter, bert)
    items = [{"question": "Is it a drug?", "context": PAPER, "answer": answer} for answer in ("yes", "no", "neither")]
    model(**model.processor(items, with_labels=True)).loss.backward()
    assert model.head.weight.grad.any()


def test_marks_tell_where_the_paper_has_each_word():
    paper = PaperContext("On gout. Zorbamine (ZB) is new. ZB raised IL-6.", "On gout.", {"Zorvex": ["zorbamine"]})
    asked, _ = paper.marks("Zorvex raises IL-8 in gout and asthma", "ZB raised IL-6.")
    assert [mark for *_, mark in asked] == [
        Mark.IN_SENTENCE,
        Mark.IN_SENTENCE,
        Mark.OTHER_NUMBER,
        Mark.IN_TITLE,
        Mark.ABSENT,
    ]


@pytest.mark.parametrize(
    "question, reverse",
    [
        ("Does X raise Y?", "Does X lower Y?"),
        ("Is Y increased in Z?", "Is Y decreased in Z?"),
        ("Does X help lower back pain?", None),
        ("What does X raise?", None),
    ],
)
def test_the_opposite_question(question, reverse):
    assert opposite(question) == reverse


def test_skipping_debertas_unused_distances_changes_nothing():
    shape = {
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "vocab_size": 9,
    }
    config = DebertaV2Config(
        **shape, relative_attention=True, position_buckets=32, pos_att_type=["p2c", "c2p"], share_att_key=True
    )
    model, inputs = AutoModel.from_config(config).eval(), [torch.randint(9, (2, length)) for length in (5, 24, 70)]
    before = [model(ids).last_hidden_state for ids in inputs]
    skip_unused_distances(model)
    torch.testing.assert_close([model(ids).last_hidden_state for ids in inputs], before)
