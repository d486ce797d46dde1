"""Entries of a BioASQ Phase B or A+ submission, within the official limits."""

from typing import TypedDict

from ..pipelines.pipeline_base import Answer

MAX_FACTOID_ANSWERS = 5
MAX_LIST_ANSWERS = 100
MAX_LIST_ANSWER_CHARACTERS = 100
MAX_IDEAL_WORDS = 200
MAX_SNIPPETS = 10  # and so at most as many documents

NO_EVIDENCE = "No evidence was given."


class SnippetEntry(TypedDict):
    """Offsets count characters in the section, which is the title or the abstract."""

    document: str
    text: str
    offsetInBeginSection: int
    offsetInEndSection: int
    beginSection: str
    endSection: str


def exact_answer(kind: str, result: Answer) -> str | list[list[str]]:
    """A pipeline's result as the `exact_answer` of a yes/no, factoid or list question."""
    if kind == "yesno":
        # BioASQ takes no "maybe".
        return max(("yes", "no"), key=result["scores"].get) if result["answer"] == "maybe" else result["answer"]
    # Since BioASQ 5 an entry holds one name, with no synonyms. The scorer does not tidy white space.
    names = [" ".join(answer["answer"].split()) for answer in result["answers"]]
    if kind == "factoid":
        return [[name] for name in names[:MAX_FACTOID_ANSWERS]]
    return [[name] for name in names if len(name) <= MAX_LIST_ANSWER_CHARACTERS][:MAX_LIST_ANSWERS]


def ideal_answer(result: Answer) -> str:
    return " ".join(result["answer"].split()[:MAX_IDEAL_WORDS]) or NO_EVIDENCE


def placeholder(question_id: object, kind: str | None) -> dict[str, object]:
    """The entry of a question that could not be answered. The upload refuses a submission that leaves one out."""
    exact: dict[str | None, object] = {"yesno": "yes", "factoid": [], "list": []}
    return (
        {"id": question_id} | ({"exact_answer": exact[kind]} if kind in exact else {}) | {"ideal_answer": NO_EVIDENCE}
    )
