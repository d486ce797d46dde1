"""Read the labelled data of the evidence reader. Each file's layout is known by its keys."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

from ..modeling.evidence import NO
from ..modeling.sentences import sentence_spans
from ..modeling.text import Span
from .bioasq import BioASQQuestion
from .documents import Document
from .exports import read_documents
from .files import PathLike, read_json, suffix
from .flat_rows import ROW_SUFFIXES, read_flat_rows
from .json_stream import stream_values
from .squad import read_questions

_STANCES = {"yes": ("for",), "no": NO, "maybe": (), "SUPPORT": ("for",), "REFUTE": NO, "CONTRADICT": NO}
_PARAGRAPH_REACH = 1200  # characters of a full paper that are kept on each side of an answer


@dataclass(frozen=True)
class Cited:
    """A paper, and the stretches of its text that answer a question. Only a `whole` one is a real abstract."""

    paper: Document
    evidence: tuple[Span, ...]
    whole: bool = True

    @property
    def quotes(self) -> list[str]:
        return [self.paper.text[start:end] for start, end in self.evidence]


@dataclass(frozen=True)
class LabelledQuestion:
    """`stance` holds the stances that its evidence may have, and `answers` the names of a factoid's or list's."""

    source: str
    text: str
    cited: tuple[Cited, ...]
    type: str | None = None
    stance: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()
    is_maybe: bool = False
    # The whole paper, where `cited` has only its abstract or a part of it.
    full: Cited | None = None


@dataclass(frozen=True)
class Effect:
    """A trial's result for one outcome: "higher", "lower" or "no difference". `paper` is the whole paper."""

    intervention: str
    comparator: str
    outcome: str
    label: str
    evidence: tuple[str, ...]
    paper: Document

    @property
    def abstract(self) -> Document:
        return replace(self.paper, full_text=None)


@dataclass
class EvidenceData:
    questions: list[LabelledQuestion] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    # Abstracts that no question cites.
    papers: list[Document] = field(default_factory=list)


def read_evidence(paths: Iterable[PathLike], abstracts: Iterable[PathLike] = ()) -> EvidenceData:
    """BioASQ, SQuAD, PubMedQA, SciFact and Evidence Inference files, and exports of unlabelled abstracts.

    `abstracts` are the papers that the questions cite: SciFact's corpus, and whole abstracts for BioASQ's snippets.
    """
    data = EvidenceData()
    cited = _cited_papers(abstracts)
    for path in paths:
        try:
            _read_file(Path(path), cited, data)
        except (KeyError, TypeError, AttributeError, IndexError) as error:
            raise ValueError(f"{path} is not in a layout that the evidence reader trains on ({error!r}).") from None
    return data


def _read_file(path: Path, cited: Mapping[str, list[Document]], data: EvidenceData) -> None:
    if suffix(path) == ".json" and _is_pubmedqa(content := read_json(path)):
        data.questions += [_pubmedqa(pmid, row) for pmid, row in content.items()]
    elif _holds_questions(path):
        # Rows that state no type teach none.
        is_typed = suffix(path) not in ROW_SUFFIXES or "type" in cast(dict[str, Any], next(read_flat_rows(path)))
        for question in read_questions(path, "any"):
            is_squad = any(snippet.marked for snippet in question.snippets)
            labelled = _squad(question) if is_squad else _bioasq(question, cited)
            data.questions.append(labelled if is_typed or labelled.type == "yesno" else replace(labelled, type=None))
    elif suffix(path) == ".jsonl":
        for row in stream_values(path):
            if "claim" in row:
                data.questions += _scifact(row, cited)
            elif "intervention" in row:
                data.effects.append(_effect(row, path.parent / "jats"))
            else:
                data.papers.append(_titled(row["text"], str(row.get("pmid", ""))))
    else:
        data.papers += read_documents(path)


def _holds_questions(path: Path) -> bool:
    if suffix(path) not in ROW_SUFFIXES:
        return suffix(path) in (".json", ".zip") or path.is_dir()
    # A table that names no column of ours is an export of papers.
    with suppress(ValueError):
        return isinstance(first := next(read_flat_rows(path), None), dict) and {"question", "context"} <= first.keys()
    return False


def _titled(text: str, identifier: str = "") -> Document:
    """A paper whose first sentence is its title."""
    end = next(iter(sentence_spans(text)), (0, 0))[1]
    return Document(identifier, text[:end], text[end:].strip())


def _cited_papers(paths: Iterable[PathLike]) -> dict[str, list[Document]]:
    """By BioASQ question id, by "scifact:" and SciFact's id, or by PMID."""
    papers: dict[str, list[Document]] = {}
    for path in paths:
        if suffix(path) != ".jsonl":
            papers |= {paper.pmid: [paper] for paper in read_documents(path) if paper.pmid}
            continue
        for row in stream_values(path):
            if "doc_id" in row:
                # One sentence a line, since SciFact's labels count sentences.
                abstract = "\n".join(" ".join(sentence.split()) for sentence in row["abstract"])
                papers[f"scifact:{row['doc_id']}"] = [Document("", row["title"], abstract)]
            elif "questions" in row:
                paper = _titled(row["text"])
                for question in row["questions"]:
                    papers.setdefault(question, []).append(paper)
            else:
                raise ValueError(f"{path}: each row needs 'text' and 'questions', or SciFact's 'doc_id'.")
    return papers


def _located(quotes: Iterable[str], text: str) -> tuple[Span, ...]:
    return tuple((text.index(quote), text.index(quote) + len(quote)) for quote in quotes if quote in text)


def _bioasq(question: BioASQQuestion, papers: Mapping[str, list[Document]]) -> LabelledQuestion:
    by_article: dict[str, list[str]] = {}
    for snippet in question.snippets:
        by_article.setdefault(snippet.pmid, []).append(snippet.text.strip())
    cited = {paper: Cited(paper, ()) for paper in papers.get(question.id, [])}
    for pmid, snippets in by_article.items():
        quotes = [quote for quote in dict.fromkeys(snippets) if quote]
        candidates = [*papers.get(question.id, []), *papers.get(pmid, [])]
        if whole := next((paper for paper in candidates if _located(quotes, paper.text)), None):
            cited[whole] = Cited(replace(whole, id=pmid), _located(quotes, whole.text))
        elif quotes:
            paper = Document(pmid, "", " ".join(quote.rstrip(".") + "." for quote in quotes))
            cited[paper] = Cited(paper, _located(quotes, paper.text), whole=False)
    exact = question.exact_answer
    return LabelledQuestion(
        "bioasq",
        question.body.strip(),
        tuple(cited.values()),
        question.type,
        stance=_STANCES[exact] if isinstance(exact, str) else (),
        answers=tuple(name for entry in exact for name in entry) if isinstance(exact, list) else (),
        is_maybe=exact == "maybe",
    )


def _squad(question: BioASQQuestion) -> LabelledQuestion:
    """The paper is cut down to its first line and the text around the answer."""
    [snippet] = question.snippets
    answer, stated = snippet.marked[0]
    answer = answer.strip()
    found = (match.start() for match in re.finditer(re.escape(answer), snippet.text))
    start = min(found, key=lambda place: abs(place - stated), default=0)
    around = snippet.text[max(0, start - _PARAGRAPH_REACH) : start + len(answer) + _PARAGRAPH_REACH]
    paper = Document("", snippet.text.partition("\n")[0][:300], around)
    shift = len(paper.title) + 1 + min(start, _PARAGRAPH_REACH)
    evidence = ((shift, shift + len(answer)),) if answer in snippet.text else ()
    whole = Document("", paper.title, snippet.text[len(paper.title) + 1 :])
    full = Cited(whole, ((start, start + len(answer)),)) if evidence else None
    cited = (Cited(paper, evidence, whole=False),)
    return LabelledQuestion("squad", question.body.strip(), cited, answers=(answer,), full=full)


def _is_pubmedqa(content: object) -> bool:
    return isinstance(content, dict) and all(isinstance(row, dict) and "QUESTION" in row for row in content.values())


def _pubmedqa(pmid: str, row: Mapping[str, Any]) -> LabelledQuestion:
    """The title is left out, as it is the question. The conclusion is the evidence."""
    sections = [*zip(row["LABELS"], row["CONTEXTS"], strict=True), ("CONCLUSIONS", row["LONG_ANSWER"])]
    paper = Document(pmid, "", " ".join(f"{label}: {text}" for label, text in sections))
    conclusion = (len(paper.text) - len(row["LONG_ANSWER"]), len(paper.text))
    stance, is_maybe = _STANCES.get(row["final_decision"], ()), row["final_decision"] == "maybe"
    cited = (Cited(paper, (conclusion,)),)
    return LabelledQuestion("pubmedqa", row["QUESTION"], cited, stance=stance, is_maybe=is_maybe)


def _scifact(row: Mapping[str, Any], papers: Mapping[str, list[Document]]) -> Iterator[LabelledQuestion]:
    """One question for each cited paper, since two papers may disagree."""
    for identifier in dict.fromkeys(map(str, [*row["cited_doc_ids"], *row["evidence"]])):
        if f"scifact:{identifier}" not in papers:
            raise ValueError(
                f"SciFact claim {row['id']} cites paper {identifier}. Give its corpus as `cited_abstracts`."
            )
        [paper] = papers[f"scifact:{identifier}"]
        rationales, sentences = row["evidence"].get(identifier, []), paper.abstract.split("\n")
        evidence = _located((sentences[number] for one in rationales for number in one["sentences"]), paper.text)
        stance = _STANCES[rationales[0]["label"]] if rationales else ()
        yield LabelledQuestion("scifact", row["claim"], (Cited(paper, evidence),), stance=stance)


def _effect(row: Mapping[str, Any], folder: Path) -> Effect:
    if row["label"] not in ("higher", "lower", "no difference"):
        raise ValueError(f"An effect's label must be higher, lower or no difference, not {row['label']!r}.")
    names = (" ".join(row[key].split()).rstrip(".;, ") for key in ("intervention", "comparator", "outcome"))
    intervention, comparator, outcome = names
    evidence = tuple(dict.fromkeys(" ".join(quote.split()) for quote in row["evidence"] if quote.strip()))
    paper = _trial(folder / f"{os.path.basename(row['pmcid'])}.nxml.gz")
    return Effect(intervention, comparator, outcome, row["label"], evidence, paper)


@lru_cache(maxsize=4096)
def _trial(path: Path) -> Document:
    paper = next(read_documents(path)) if path.exists() else Document("", "", "")
    return replace(paper, title=paper.title and paper.title.rstrip(".") + ".")
