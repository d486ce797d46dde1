"""`Literature`: exports read and indexed once, then asked any number of questions."""

import logging
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from ..data.documents import Document
from ..data.files import PathLike
from ..data.library import Library, merge_documents, read_library
from ..hub.loading import load_pipeline
from ..modeling.fields import check_text
from ..registry import TASK_OF_TYPE
from .cloze import has_candidate, read_cloze_groups
from .cross_encoder import DEFAULT_MODEL, CrossEncoder
from .not_found import why_not_found
from .query import Query
from .questions import Question, make_question
from .reading import add_retracted, read_groups
from .relevance import (
    Match,
    Relevant,
    confidence,
    firm,
    least_confidence,
    paper_features,
    pooled_features,
    rank,
    shortlist,
    whole,
    worth_reading,
)
from .results import Answer, Paper, Result
from .search import Index
from .terms import text_terms
from .word_match import best_matches, paper_terms

logger = logging.getLogger(__name__)

ROLES = (*TASK_OF_TYPE, "relevance")
PASSAGES = 24
_PASSAGES_A_PAPER = 4
_PAPERS_A_BATCH = 32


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
        self.library = _library(exports)
        self.papers, self.summary = self.library.documents, self.library.summary()
        for paper in self.papers:
            if paper.text.strip():
                check_text(f"paper {paper.id}", paper.text)
        logger.info("%s", self.summary)
        self.index = Index(self.papers)

    def model(self, role: str) -> Any:
        if not callable(name := self.models.get(role)):
            if role == "relevance":
                self.models[role] = CrossEncoder(os.path.expanduser(name or DEFAULT_MODEL), self.device)
            else:
                self.models[role] = load_pipeline(name, TASK_OF_TYPE[role], device=self.device)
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
        matching, matches = self.search(asked, passages, exclude, needs_names=least > 0)
        # Retracted papers are read apart, so that they cannot sway the others' answers.
        groups = [[match for match in matches if match[0].paper.retracted == flag] for flag in (False, True)]
        ranked = rank(asked.as_query, groups, lambda *texts: self.model("relevance")(*texts))
        answers, sure = self._pooled(asked, ranked, least)
        short: list[Answer] = []
        if answers and asked.gets_short_answers:
            factoid = replace(asked, type="factoid")
            short, _ = self._pooled(factoid, ranked, least_confidence("pooled", "factoid", threshold))
        result = replace(
            self._empty(asked, matching),
            answers=answers,
            short_answers=short,
            confidence=sure,
            passages_read=len(matches),
            papers_read=len({passage.paper.id for passage, _ in matches}),
        )
        return result if result.found else replace(result, reason=why_not_found(asked, result, least, self.index))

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

    def search(
        self, question: Question, limit: int, exclude: Collection[str] = (), needs_names: bool = True
    ) -> tuple[int, list[Match]]:
        """How many papers share a term with the question, and the sentences that match it best."""
        if not isinstance(limit, int) or limit < 1:
            raise ValueError(f"The number of passages must be a whole number of at least 1, not {limit!r}.")
        query = Query.of(question.as_query)
        places = self.index.search(query.terms, query.need)
        left_out = {exclude} if isinstance(exclude, str) else set(map(str, exclude))
        papers = (paper for paper in map(self.papers.__getitem__, places) if paper.id not in left_out)
        best = list(islice((paper for paper in papers if _can_answer(question, paper)), 2 * limit))
        query = query.knowing(best)
        named = (paper for paper in best if not (needs_names and query.is_about_another(paper_terms(query, paper))))
        matches = [match for paper in named for match in best_matches(query, paper, _PASSAGES_A_PAPER)]
        return len(places), shortlist(matches, limit)

    def read(self, question: Question, groups: list[list[Relevant]]) -> list[list[Answer]]:
        """Each group's answers, however doubtful."""
        filled = [worth_reading(question.type, group) for group in groups if group]
        reader = read_cloze_groups if question.type == "cloze" else read_groups
        answers = reader(self.model(question.type), question, filled) if filled else iter(())
        return [next(answers) if group else [] for group in groups]

    def _prepare(self, question: Any, kind: Any, candidates: Any, threshold: Any, mode: str) -> tuple[Question, float]:
        asked = question if isinstance(question, Question) else make_question(question, kind, candidates)
        return self.check(asked), least_confidence(mode, asked.type, threshold)

    def _pooled(self, question: Question, ranked: list[list[Relevant]], least: float) -> tuple[list[Answer], float]:
        """The answers of the sound papers and of the retracted ones that reach `least`, and the higher confidence."""
        readings = list(zip(ranked, self.read(question, ranked), strict=True))
        sure = [confidence("pooled", question.type, pooled_features(*one)) if one[1] else 0.0 for one in readings]
        sound, retracted = (
            answers if value >= least else [] for (_, answers), value in zip(readings, sure, strict=True)
        )
        return add_retracted(sound, retracted), max(sure)

    def _empty(self, question: Question, matching: int) -> Result:
        asked = question.text, question.type, question.type_inferred
        return Result(*asked, papers_matching=matching, papers_total=len(self.papers))

    def _each(self, question: Question, least: float, start: int) -> Iterator[Result]:
        query = Query.of(question.as_query)
        empty = self._empty(question, len(self.index.search(query.terms, query.need)))
        for first in range(start, len(self.papers), _PAPERS_A_BATCH):
            papers = self.papers[first : first + _PAPERS_A_BATCH]
            terms = [query.with_aliases(set(text_terms(paper.text)), paper) for paper in papers]
            # With no answers, the features are those of a certain reader: under the threshold even then, skip it.
            worth = [
                not (least and query.lacks_subject(own))
                and confidence("per_paper", question.type, paper_features(query, own, [])) >= least
                and _can_answer(question, paper)
                for paper, own in zip(papers, terms, strict=True)
            ]
            groups = [whole(paper) if wanted else [] for paper, wanted in zip(papers, worth, strict=True)]
            for paper, own, group, answers in zip(papers, terms, groups, self.read(question, groups), strict=True):
                sure = confidence("per_paper", question.type, paper_features(query, own, answers)) if answers else 0.0
                kept = firm(question.type, answers) if least else answers
                shown = kept[: None if question.type == "list" else 1] if sure >= least else []
                reason = "Not found in the text." if paper.abstract else "The record has no abstract."
                yield replace(
                    empty,
                    answers=shown,
                    confidence=sure,
                    reason="" if shown else reason,
                    passages_read=len(group),
                    papers_read=len(group),
                    paper=Paper.of(paper),
                )


def _can_answer(question: Question, paper: Document) -> bool:
    return question.type != "cloze" or has_candidate(question, paper)
