"""`Literature`: exports read and indexed once, then asked any number of questions."""

import logging
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from ..data.documents import Document
from ..data.files import PathLike
from ..data.library import Library, merge_documents, read_library
from ..hub.loading import load_pipeline
from .cloze import has_candidate, read_cloze_groups
from .cross_encoder import DEFAULT_MODEL, CrossEncoder
from .fitted import table
from .questions import Question, make_question
from .reading import TASKS, add_retracted, read_groups
from .relevance import Match, Relevant, confidence, rank, shortlist
from .results import Answer, Paper, Result
from .search import Index
from .terms import question_terms
from .word_match import Query, best_matches

logger = logging.getLogger(__name__)

ROLES = (*TASKS, "relevance")
PASSAGES = 24
_PASSAGES_A_PAPER = 4
_PAPERS_A_BATCH = 32
# In per-paper mode, a paper whose best sentence matches the question's words worse than this is not read.
_LEAST_WORD_MATCH = -4.0


def _library(exports: PathLike | Iterable[PathLike] | Iterable[Document]) -> Library:
    given: list[Any] = [exports] if isinstance(exports, str | os.PathLike) else list(exports)
    if not given:
        raise ValueError("There is nothing to read. Give an export, or a list of exports or of Documents.")
    return merge_documents(given) if isinstance(given[0], Document) else read_library(given)


class Literature:
    """`Literature("export.nbib").ask("Which drugs inhibit JAK2?")`.

    `exports` is a file or folder, a list of them, or a list of Documents. `models` maps a question type, or
    "relevance", to a checkpoint or a loaded pipeline that replaces the default. A model loads on first use.
    """

    def __init__(
        self,
        exports: PathLike | Iterable[PathLike] | Iterable[Document],
        models: Mapping[str, Any] | None = None,
        device: str | None = None,
    ) -> None:
        self.models, self.device = dict(models or {}), device
        if unknown := set(self.models) - set(ROLES):
            raise ValueError(f"Models can be given for {', '.join(ROLES)}, not for {unknown.pop()!r}.")
        self.given_models = dict(self.models)
        library = _library(exports)
        self.papers, self.summary = library.documents, library.summary()
        logger.info("%s", self.summary)
        self.index = Index(self.papers)

    def model(self, role: str) -> Any:
        if not callable(name := self.models.get(role)):
            if role == "relevance":
                self.models[role] = CrossEncoder(os.path.expanduser(name or DEFAULT_MODEL), self.device)
            else:
                self.models[role] = load_pipeline(name, TASKS[role], device=self.device)
        return self.models[role]

    def check(self, question: Question) -> Question:
        """The question, if this export can be asked it."""
        if question.type == "cloze" and not question.candidates and not any(paper.mentions for paper in self.papers):
            raise ValueError(
                f"{question.text!r} needs candidates: give them, or use an export with annotated entities "
                "(PubTator or BioC)."
            )
        return question

    def ask(
        self,
        question: str | Question,
        type: str | None = None,
        candidates: Sequence[str] | None = None,
        *,
        threshold: float | None = None,
        passages: int = PASSAGES,
        exclude: Collection[str] = (),
    ) -> Result:
        """Ranked answers from the whole export, leaving out the papers whose ids are in `exclude`.

        At most `passages` sentences are read. Nothing is found if the confidence is under `threshold`.
        """
        asked, least = self._prepare(question, type, candidates, threshold, "pooled")
        matching, matches = self.search(asked, passages, exclude)
        # Retracted papers are read apart, so that they cannot sway the others' answers.
        groups = [[match for match in matches if match[0].paper.retracted == flag] for flag in (False, True)]
        sound, retracted = self._answer(asked, groups, least)
        result = replace(
            sound,
            answers=add_retracted(sound.answers, retracted.answers),
            confidence=max(sound.confidence, retracted.confidence),
            passages_read=sound.passages_read + retracted.passages_read,
            papers_read=sound.papers_read + retracted.papers_read,
            papers_matching=matching,
        )
        return result if result.found else replace(result, reason=self._reason(asked, result, least))

    def ask_each(
        self,
        question: str | Question,
        type: str | None = None,
        candidates: Sequence[str] | None = None,
        *,
        threshold: float | None = None,
        start: int = 0,
    ) -> Iterator[Result]:
        """One result for every paper from place `start` on, in the export's order."""
        return self._each(*self._prepare(question, type, candidates, threshold, "per_paper"), start)

    def search(self, question: Question, limit: int, exclude: Collection[str] = ()) -> tuple[int, list[Match]]:
        """How many papers share a term with the question, and the sentences that match it best."""
        if not isinstance(limit, int) or limit < 1:
            raise ValueError(f"The number of passages must be a whole number of at least 1, not {limit!r}.")
        query = Query.of(question.as_query)
        places = self.index.search(query.terms, query.need)
        left_out = {exclude} if isinstance(exclude, str) else set(map(str, exclude))
        papers = (paper for paper in map(self.papers.__getitem__, places) if paper.id not in left_out)
        best = islice((paper for paper in papers if _can_answer(question, paper)), 2 * limit)
        matches = [match for paper in best for match in best_matches(query, paper, _PASSAGES_A_PAPER)]
        return len(places), shortlist(matches, limit)

    def read(self, question: Question, groups: list[list[Match]]) -> Iterator[tuple[list[Relevant], list[Answer]]]:
        """For each group of sentences, the relevant ones and their answers, however doubtful."""
        ranked = rank(question.as_query, groups, lambda *texts: self.model("relevance")(*texts))
        filled = [group for group in ranked if group]
        reader = read_cloze_groups if question.type == "cloze" else read_groups
        answers = reader(self.model(question.type), question, filled) if filled else iter(())
        return ((group, next(answers) if group else []) for group in ranked)

    def _prepare(self, question: Any, kind: Any, candidates: Any, threshold: Any, mode: str) -> tuple[Question, float]:
        least = table("confidence")["thresholds"][mode] if threshold is None else threshold
        if not isinstance(least, int | float) or not 0 <= least <= 1:
            raise ValueError(f"The threshold must be between 0 and 1, not {threshold!r}.")
        asked = question if isinstance(question, Question) else make_question(question, kind, candidates)
        return self.check(asked), least

    def _answer(self, question: Question, groups: list[list[Match]], least: float) -> Iterator[Result]:
        for matches, (relevant, answers) in zip(groups, self.read(question, groups), strict=True):
            scores = [evidence.score for answer in answers for evidence in answer.evidence]
            sure = confidence(question.type, relevant[0].log_odds, max(scores)) if scores else 0.0
            yield Result(
                question.text,
                question.type,
                question.type_inferred,
                answers if sure >= least else [],
                sure,
                passages_read=len(matches),
                papers_read=len({passage.paper.id for passage, _ in matches}),
                papers_total=len(self.papers),
            )

    def _each(self, question: Question, least: float, start: int) -> Iterator[Result]:
        query = Query.of(question.as_query)
        matching = set(self.index.search(query.terms, query.need).tolist())

        def sentences(place: int) -> list[Match]:
            if place not in matching or not _can_answer(question, self.papers[place]):
                return []
            matches = shortlist(best_matches(query, self.papers[place], _PASSAGES_A_PAPER), _PASSAGES_A_PAPER)
            return matches if matches and (matches[0][1] >= _LEAST_WORD_MATCH or not least) else []

        for first in range(start, len(self.papers), _PAPERS_A_BATCH):
            places = range(first, min(first + _PAPERS_A_BATCH, len(self.papers)))
            for place, result in zip(places, self._answer(question, list(map(sentences, places)), least), strict=True):
                paper = self.papers[place]
                reason = "The paper does not say." if paper.abstract else "The record has no abstract."
                yield replace(
                    result,
                    answers=result.answers if question.type == "list" else result.answers[:1],
                    reason="" if result.found else reason,
                    papers_matching=len(matching),
                    paper=Paper.of(paper),
                )

    def _reason(self, question: Question, result: Result, least: float) -> str:
        absent = []
        for word in dict.fromkeys(re.findall(r"\w[\w-]*", question.as_query)):
            query = Query.of(word)
            if any(term not in self.index and need >= 0.5 for term, need in zip(query.terms, query.need, strict=True)):
                absent.append(f'"{word}"')
        if not question_terms(question.as_query):
            return "The question has no word to search for."
        reason = f"No paper mentions {' or '.join(absent[:4])}. " if absent else ""
        if result.confidence:
            return f"{reason}The closest passages have a confidence of {result.confidence:.2f}; {least:.2f} is needed."
        return (
            reason.strip()
            or f"No passage on the subject holds {'a candidate' if question.candidates else 'an answer'}."
        )


def _can_answer(question: Question, paper: Document) -> bool:
    return question.type != "cloze" or has_candidate(question, paper)
