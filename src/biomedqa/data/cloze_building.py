"""Cloze questions from annotated abstracts, as BioMRC made them: blank an entity, and ask the rest of the paper."""

import random
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, Literal

from ..modeling.cloze_questions import BLANK, IDENTIFIER
from ..modeling.sentences import sentence_spans
from ..modeling.text import Span
from .documents import Document, Mention

Source = Literal["title", "conclusion", "body"]
Filters = Literal["biomrc", "frequency", "none"]
Form = Literal["rows", "plain"]

_CONCLUSION_SENTENCES = 2
_LONGEST_QUESTION = 60  # words


def build_questions(
    document: Document,
    sources: Sequence[Source] = ("title",),
    filters: Filters = "biomrc",
    forms: Sequence[Form] = ("rows",),
) -> Iterator[dict[str, Any]]:
    """One question for each entity that a title or sentence names once, and that its context mentions too."""
    text, title_end = document.text, len(document.title)
    mentions = _linked_mentions(document)
    if IDENTIFIER.search(text):
        return
    needs_sentences = filters == "biomrc" or set(sources) != {"title"}
    offset = title_end + 1
    sentences = [(offset + a, offset + b) for a, b in sentence_spans(document.abstract)] if needs_sentences else []
    if filters == "biomrc" and not _biomrc_keeps(document, mentions, len(sentences)):
        return

    # Each question's span, and the spans of its context.
    cuts: list[tuple[Span, list[Span]]] = [((0, title_end), [(offset, len(text))])] if "title" in sources else []
    for index, (start, end) in enumerate(sentences):
        if ("conclusion" if index >= len(sentences) - _CONCLUSION_SENTENCES else "body") in sources:
            cuts.append(((start, end), [(offset, start), (end, len(text))]))
    for asked, context in cuts:
        yield from _questions(document, mentions, asked, context, filters, forms)


def _linked_mentions(document: Document) -> list[Mention]:
    """Linked mentions in text order; of two that overlap, the first, or the longer."""
    kept: list[Mention] = []
    for mention in sorted(document.mentions, key=lambda one: (one.start, -one.end)):
        if mention.identifier and (not kept or kept[-1].end <= mention.start):
            kept.append(mention)
    return kept


def _biomrc_keeps(document: Document, mentions: Sequence[Mention], sentences: int) -> bool:
    inside = [mention.identifier for mention in mentions if mention.start > len(document.title)]
    return len(document.title) >= 15 and sentences >= 10 and len(inside) >= 5 and len(set(inside)) <= 20


def _questions(
    document: Document,
    mentions: Sequence[Mention],
    asked: Span,
    context: list[Span],
    filters: Filters,
    forms: Sequence[Form],
) -> Iterator[dict[str, Any]]:
    text = document.text
    sentence = text[asked[0] : asked[1]]
    if len(sentence.split()) > _LONGEST_QUESTION or BLANK.search(sentence):
        return
    entities: dict[str, list[Mention]] = defaultdict(list)
    for span in context:
        for mention in _within(mentions, span):
            entities[mention.identifier].append(mention)
    if len(entities) < 2:
        return
    most, second = sorted(map(len, entities.values()), reverse=True)[:2]
    named = _within(mentions, asked)
    times = Counter(mention.identifier for mention in named)
    blanks = [
        mention
        for mention in named
        if times[mention.identifier] == 1
        and mention.identifier in entities
        and (filters == "none" or not len(entities[mention.identifier]) == most > second)
    ]
    if not blanks:
        return

    labels = _labels(entities)
    names = {key: list(dict.fromkeys(mention.text for mention in found)) for key, found in entities.items()}
    # Shuffled, so that a candidate's place says nothing.
    order = random.Random(document.id).sample(list(entities), len(entities))
    for form in forms:
        shown = labels if form == "rows" else {}
        passage = " ".join(filter(None, (_render(text, span, mentions, shown) for span in context)))
        listed = [f"{labels[key]} :: {(key, entities[key][0].type)!r} :: {names[key]!r}" for key in order]
        for blank in blanks:
            key, question = blank.identifier, _render(text, asked, mentions, shown, blank)
            if form == "rows":
                answer = f"{labels[key]} :: ({key},{entities[key][0].type}) :: {names[key]!r}"
                row = {"abstract": passage, "title": question, "entities_list": listed, "answer": answer}
            else:
                candidates = list(dict.fromkeys(names[other][0] for other in order))
                row = {"context": passage, "question": question, "candidates": candidates, "answer": names[key][0]}
            yield {"pmid": document.id} | row


def _within(mentions: Sequence[Mention], span: Span) -> list[Mention]:
    return [mention for mention in mentions if span[0] <= mention.start and mention.end <= span[1]]


def _labels(entities: Collection[str]) -> dict[str, str]:
    """Setting A's global identifiers. They come from a hash, so files that are built apart agree on them."""
    numbers: dict[int, str] = {}
    for key in sorted(entities):
        number = zlib.crc32(key.encode()) % 1_000_000
        while number in numbers:
            number += 1
        numbers[number] = key
    return {key: f"@entity{number}" for number, key in numbers.items()}


def _render(
    text: str, span: Span, mentions: Sequence[Mention], labels: Mapping[str, str], blank: Mention | None = None
) -> str:
    pieces, read = [], span[0]
    for mention in _within(mentions, span):
        if mention is blank or mention.identifier in labels:
            pieces += [text[read : mention.start], "XXXX" if mention is blank else labels[mention.identifier]]
            read = mention.end
    pieces.append(text[read : span[1]])
    # Spaces keep an identifier from running into the digits or letters beside it.
    return " ".join(filter(None, map(str.strip, pieces))) if labels else "".join(pieces).strip()
