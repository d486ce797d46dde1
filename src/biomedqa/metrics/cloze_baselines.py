"""What a rule of thumb scores. Ties are split evenly, which gives the mean of a random tie-break."""

from collections.abc import Sequence

from ..modeling.cloze_questions import ClozeQuestion

BASELINES = {
    "random": "Random candidate",
    "first": "First entity in the text",
    "last": "Last entity in the text",
    "most_frequent": "Most frequent entity",
    "second_most_frequent": "Second most frequent entity",
    "frequent_not_in_question": "Most frequent entity that the question doesn't name",
    "after_top_not_in_question": "The same, passing over a single most frequent entity",
}


def single_most_frequent(question: ClozeQuestion) -> int | None:
    top = _most_frequent(question, range(len(question.candidates)))
    return top[0] if len(top) == 1 else None


def _most_frequent(question: ClozeQuestion, among: Sequence[int]) -> list[int]:
    most = max((len(question.candidates[index].spans) for index in among), default=0)
    return [index for index in among if len(question.candidates[index].spans) == most]


def baseline_credit(question: ClozeQuestion, gold: int | None) -> dict[str, float]:
    """Each baseline's chance of picking the gold candidate."""
    candidates = question.candidates
    everyone, top = list(range(len(candidates))), single_most_frequent(question)
    rest = [index for index in everyone if index != top] or everyone
    picks = {
        "random": everyone,
        "first": [0],
        "last": [max(everyone, key=lambda index: candidates[index].spans[-1])],
        "most_frequent": _most_frequent(question, everyone),
        "second_most_frequent": _most_frequent(question, rest),
    }
    for name, among in (("frequent_not_in_question", everyone), ("after_top_not_in_question", rest)):
        picks[name] = _most_frequent(
            question, [index for index in among if not candidates[index].question_spans] or among
        )
    return {name: (gold in picked) / len(picked) for name, picked in picks.items()}
