"""What the extraction pipeline calls for a column that is no trained field."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any
from weakref import WeakKeyDictionary

from ..data.documents import Document
from ..data.library import Library
from ..modeling.sentences import sentence_spans
from ..pipelines.pipeline_base import Answer, ReaderPipeline
from .literature import Literature
from .models import Models
from .results import Result

# The readers of each pipeline, so that they load once.
_MODELS: WeakKeyDictionary[ReaderPipeline, Models] = WeakKeyDictionary()


def _paper(number: int, passages: Sequence[str]) -> Document:
    """Its first sentence is its title, and its offsets index the passages joined by spaces."""
    text = " ".join(passages)
    end = sentence_spans(text)[0][1]
    has_title = text[end : end + 1].isspace() and text[end:].strip()
    return (
        Document(f"item-{number}", text[:end], text[end + 1 :]) if has_title else Document(f"item-{number}", text, "")
    )


def _cell(result: Result, passages: Sequence[str]) -> Answer | None:
    starts = [0, *accumulate(len(passage) + 1 for passage in passages)]
    found: list[dict[str, Any]] = []
    for answer in result.answers:
        evidence = []
        for quote in answer.evidence:
            at = bisect_right(starts, quote.start) - 1
            end = min(quote.end - starts[at], len(passages[at]))
            evidence.append({"passage": at, "start": quote.start - starts[at], "end": end, "score": quote.score})
        found.append({"answer": answer.answer, "score": min(answer.score, result.confidence), "evidence": evidence})
    return found[0] | {"field": result.field or None, "answers": found} if found else None


def read_column(pipe: ReaderPipeline, column: str, contexts: Sequence[Sequence[str]]) -> list[Answer | None]:
    if pipe not in _MODELS:
        _MODELS[pipe] = Models(device=str(pipe.device), precision=pipe.precision)
    models = _MODELS[pipe]
    # Lent for this call alone, or the pipeline could never be freed.
    models.loaded["extraction"] = pipe
    try:
        papers = [_paper(number, passages) for number, passages in enumerate(contexts)]
        return list(map(_cell, Literature(Library(papers, len(papers)), models).ask_each(column), contexts))
    finally:
        del models.loaded["extraction"]
