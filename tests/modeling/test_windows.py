import numpy as np
import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st

from biomedqa.modeling.sentences import sentence_spans
from biomedqa.modeling.windows import Windower, owned_positions, pack

WINDOWERS = [Windower(tiny.make_tokenizer(family), 48, 12) for family in tiny.FAMILIES]
TEXT = st.text(st.sampled_from(list("ab Zİα😀.-\u00a0\n[]SEP")), max_size=60)


@given(st.sampled_from(WINDOWERS), st.integers(1, 30), st.integers(1, 400), st.booleans())
def test_windows_fit_and_own_every_token_once(windower, question_length, passage_length, question_first):
    question, passage = np.arange(question_length) + 1000, np.arange(passage_length) + 2000
    windows = windower.split(question, passage, question_first)
    assert pack(windows)["input_ids"][owned_positions(windows)].tolist() == passage.tolist()
    for window in windows:
        assert len(window) <= 48
        assert window.first <= window.own_first <= window.own_last <= window.last
        assert window.input_ids[window.question_at :][:question_length].tolist() == question.tolist()


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_a_window_is_what_the_tokenizer_makes_of_the_pair(family):
    tokenizer = tiny.make_tokenizer(family)
    windower = Windower(tokenizer, 48, 12)
    question, passage = windower.tokenize(["which drug?", "warfarin fell."])
    [window] = windower.split(question.ids, passage.ids)
    assert window.input_ids.tolist() == tokenizer("which drug?", "warfarin fell.").input_ids


@given(st.sampled_from(WINDOWERS), TEXT)
def test_token_offsets_are_ordered_and_start_on_no_space(windower, text):
    [tokens] = windower.tokenize([text])
    assert (np.diff(tokens.offsets[:, 1]) >= 0).all()
    for start, end in tokens.offsets:
        assert 0 <= start <= end <= len(text)
        assert not text[start:end].strip() or not text[start].isspace()


def test_sentences_need_no_download_and_know_biomedical_abbreviations():
    expected = ["Smith et al. gave 2.5 mg i.v. to mice, e.g. in Fig. 2.", "E. coli made NO.", "Trial no. 5 failed."]
    text = "  ".join(expected)
    assert [text[start:end] for start, end in sentence_spans(text)] == expected


@given(TEXT | st.just("It was NO. NO. A NO. "))
def test_sentences_cover_all_but_white_space(text):
    assert "".join("".join(text[start:end].split()) for start, end in sentence_spans(text)) == "".join(text.split())


@pytest.mark.parametrize(
    "expected",
    [
        ["Zorbin was given at 5 mg b.i.d. for a week.", "Nobody withdrew."],
        ["Zorbin (5 mg t.i.d.) did no harm, nor 2 mg q.d. IV, nor 9 mg/kg b.wt. (oral)."],
        ["It was given at 5 mg b.i.d.", "The trial took a year."],
        ["It is Zorbella alba pv. Tabaci or Z. alba ser. nova, with 5% wt. gain."],
        ["It rose in mice.", "mRNA fell.", "p53 did not.", "let-7 did."],
        ["it rose in mice.", "it fell in rats."],
    ],
)
def test_no_sentence_ends_at_an_abbreviation(expected):
    text = " ".join(expected)
    assert [text[start:end] for start, end in sentence_spans(text)] == expected
