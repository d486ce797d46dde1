"""`Literature`: exports read and indexed once, then asked any number of questions."""

import logging
import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from ..data.files import PathLike, file_hash
from ..modeling.extraction import MAIN_FINDING
from ..runtime.sharding import map_sharded
from ..search.corpus import Corpus, Exports, Filter
from ..search.names import Names
from ..search.query import Query
from .answering import best_score, with_answers
from .cells import Row, as_cell
from .cloze import has_candidate
from .columns import Column, as_columns, read_template
from .each_paper import Plan, read_papers
from .judging import Judged, judge_in_turn
from .models import Given, Models
from .notes import NO_REPLY, why_not_found, with_wording
from .passages import Passage
from .questions import Question, make_question
from .results import Result

logger = logging.getLogger(__name__)

# The most sentences to judge, by the question's type. Lists read on, as far as a reader's context reaches.
PASSAGES = {"factoid": 40, "summary": 40, "cloze": 40, "yesno": 60, "list": 2000, "papers": 2000}
_TYPE_OF_KIND = {"number": "factoid", "choice": "factoid", "list": "list", "yes/no": "yesno"}


class Literature:
    """`Literature("export.nbib").ask("Which drugs inhibit JAK2?")`.

    `exports` is a file, a folder or a library, a list of them, or a list of Documents. `models` maps a question type,
    "relevance" or "extraction" to a checkpoint or a loaded pipeline that replaces the default. A model loads on first
    use. `names` are files of further names for the same things, and `only` narrows the papers.
    """

    def __init__(
        self,
        exports: Exports,
        models: Given | Models | None = None,
        device: str | None = None,
        names: PathLike | Sequence[PathLike] = (),
        only: Filter | None = None,
        precision: str = "auto",
    ) -> None:
        self.models = models if isinstance(models, Models) else Models(models, device, precision)
        self.name_files = [names] if isinstance(names, str | os.PathLike) else list(names)
        self.names = Names(self.name_files)
        self.corpus = Corpus(exports, only)
        self.papers, self.summary = self.corpus.papers, self.corpus.summary
        logger.info("%s", self.summary)

    def fingerprint(self) -> dict[str, object]:
        """What decides the answers, besides the question: the papers, the given models and the files of names."""
        papers = [self.corpus.facts["hash"], str(self.corpus.places)]
        return {"papers": papers, "models": self.models.fingerprint(), "names": list(map(file_hash, self.name_files))}

    def check(self, question: Question) -> Question:
        """The question with its type, if these papers can be asked it."""
        if question.type == "cloze" and not question.candidates and not self.corpus.facts["has_mentions"]:
            raise ValueError(
                f"{question.text!r} needs candidates: give them, or use an export with annotated entities "
                "(PubTator or BioC)."
            )
        return replace(question, type=question.type or self.models["relevance"](question=question.text)["type"])

    def ask(
        self,
        question: str | Question,
        type: str | None = None,
        candidates: Sequence[str] | None = None,
        *,
        threshold: float | None = None,
        passages: int | None = None,
        exclude: Collection[str] = (),
    ) -> Result:
        """Ranked answers from all the papers, leaving out those whose ids are in `exclude`.

        At most `passages` sentences are judged. Nothing is found if the confidence is under `threshold`.
        """
        if passages is not None and (not isinstance(passages, int) or passages < 1):
            raise ValueError(f"The number of passages must be a whole number of at least 1, not {passages!r}.")
        asked = self.check(_question(question, type, candidates, threshold))
        query, relevant_from = self._query(asked), threshold or self.models.threshold
        if threshold is None:
            threshold = self.models.threshold if len(self.corpus.places) > 1 else self.models.one_paper_threshold
        judged, matching = self._judge(asked, query, threshold, passages, exclude)
        best = best_score(judged.sentences)
        result = Result(
            *(asked.text, asked.type, asked.type_inferred),
            confidence=best,
            passages_read=len(judged.sentences),
            papers_read=len(judged.papers),
            papers_matching=query.matching,
            papers_total=len(self.corpus.places),
            papers_left=matching - len(judged.papers) if judged.cut_short else 0,
        )
        if judged.sentences and best >= threshold:
            # A reader can pass over a sentence that is only near the question, but a vote counts whatever it says.
            least = min(relevant_from, best * (0.9 if asked.type == "yesno" else 0.5))
            before = self.models.unusable_replies
            result = with_answers(self.models, asked, query, result, judged.papers, least)
            result = replace(result, reason=NO_REPLY * (self.models.unusable_replies > before and not result.found))
        if not result.found and not result.reason:
            result = replace(result, reason=why_not_found(asked, query, result, threshold))
        return with_wording(result, query, judged.papers)

    def best_sentences(self, question: Question) -> list[Passage]:
        """The sentences that `ask` would read with a threshold of 0, best first."""
        found = self._judge(question, self._query(question), 0)[0].sentences
        least = min(self.models.threshold, best_score(found) / 2)
        return sorted((one for one in found if one.score >= least), key=lambda one: -one.score)

    def ask_each(
        self,
        question: str | Question,
        type: str | None = None,
        candidates: Sequence[str] | None = None,
        *,
        threshold: float | None = None,
        start: int = 0,
    ) -> Iterator[Result]:
        """One result for every paper after the first `start`, in the export's order: a table of one column."""
        plan = self.plan(_question(question, type, candidates, threshold), threshold, self.models.prefers_fields)
        return (result for [result] in self.read_each([plan], start))

    def extract(self, columns: str | Sequence[str | Column] = "trial", *, start: int = 0) -> Iterator[Row]:
        """A row for every paper after the first `start`. Give fields' names and questions, or a template."""
        planned = self.plan_columns(as_columns(columns))
        return (
            Row(paper, {column.name: as_cell(column, result) for column, result in zip(planned, results, strict=True)})
            for results in self.read_each(list(planned.values()), start)
            if (paper := results[0].paper)
        )

    def plan(self, question: Question, threshold: float | None = None, use_fields: bool = True) -> Plan:
        """A question goes to the trained field that it asks for. Any other goes to the readers."""
        if (
            use_fields
            and question.type in ("", "factoid", "list")
            and (field := self.models["extraction"].field_of(question.text))
        ):
            kind = (
                "summary"
                if field == MAIN_FINDING
                else question.type or _TYPE_OF_KIND.get(_usual_kind(field) or "", "factoid")
            )
            return Plan(replace(question, type=kind), field, threshold=threshold)
        asked = self.check(question)
        return Plan(asked, query=self._query(asked), threshold=threshold)

    def plan_columns(self, columns: Sequence[Column]) -> dict[Column, Plan]:
        """Each column with its kind, and how it is filled."""
        planned = {}
        for column in columns:
            text, kind = column.question, cast(str | None, column.kind)
            to_language = bool(self.models.language_roles & {"factoid", "list"})
            if to_language and (usual := _usual_kind(text)):
                # A language model fills the trained fields' columns too, so each needs to be a question.
                kind = kind or usual
                text = f"What {'were' if text.endswith('s') else 'was'} the {text.replace('_', ' ')}?"
                plan = self.plan(make_question(text, _TYPE_OF_KIND.get(kind, "factoid")), use_fields=False)
            else:
                plan = self.plan(make_question(text, _TYPE_OF_KIND.get(kind or "")), use_fields=not to_language)
            if column.kind == "text" and plan.question.type == "list":
                plan = replace(plan, question=replace(plan.question, type="factoid"))
            kind = kind or _usual_kind(plan.field) or {"list": "list", "yesno": "yes/no"}.get(plan.question.type)
            planned[column.model_copy(update={"kind": kind or "text"})] = plan
        return planned

    def read_each(self, plans: Sequence[Plan], start: int = 0) -> Iterator[list[Result]]:
        """Each paper's results. Under `accelerate launch`, the processes share the papers."""

        def read(places: Sequence[int]) -> list[list[Result]]:
            papers = {place: self.papers[place] for place in places}
            return list(read_papers(self.models, plans, papers, len(self.corpus.places))) if papers else []

        return map_sharded(read, self.corpus.places[start:], chunk=1 if self.models.language_roles else 32)

    def _query(self, question: Question) -> Query:
        return Query(question.as_query, self.corpus, self.names)

    def _judge(
        self,
        question: Question,
        query: Query,
        threshold: float,
        limit: int | None = None,
        exclude: Collection[str] = (),
    ) -> tuple[Judged, int]:
        """The best papers' sentences, and how many papers could have been read."""
        # Papers that lack one of the question's names are read only for a best guess, and then last.
        ranking = query.ranking(needs_names=True)
        if not threshold:
            ranking = np.concatenate([ranking, (rest := query.ranking())[~np.isin(rest, ranking)]])
        left_out = {exclude} if isinstance(exclude, str) else set(map(str, exclude))
        places = (
            place
            for place in ranking.tolist()
            if self.papers[place].id not in left_out
            and (question.type != "cloze" or has_candidate(question, self.papers[place]))
        )
        # With a threshold of 0 every paper would count as relevant, and a list would read them all.
        limit, relevant_from = limit or PASSAGES[question.type], threshold or self.models.threshold
        return judge_in_turn(self.models["relevance"], query, places, limit, relevant_from), len(ranking)


def _question(
    question: str | Question, kind: str | None, candidates: Sequence[str] | None, threshold: object
) -> Question:
    if threshold is not None and not (isinstance(threshold, int | float) and 0 <= threshold <= 1):
        raise ValueError(f"The threshold must be between 0 and 1, not {threshold!r}.")
    return question if isinstance(question, Question) else make_question(question, kind, candidates)


def _usual_kind(field: str) -> str | None:
    return next((column.kind for column in read_template("trial") if column.question == field), None)
