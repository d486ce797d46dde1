"""Putting questions to every paper. It is the one engine of `extract` and of per-paper `ask`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ..data.documents import Document
from ..modeling.extraction import MAIN_FINDING
from ..search.query import Query
from .answering import best_score, read, with_answers
from .judging import MOST_SENTENCES, judge
from .models import Models
from .notes import NO_REPLY, why_silent, with_wording
from .passages import abstract_of
from .questions import Question
from .results import Paper, Result
from .trial_fields import main_findings, read_fields

_LONGEST_ABSTRACT = 6000  # characters
_LIKELIER_THAN_NOT = 0.5  # a reader's own answer stands unless it gives "no answer here" a better chance


@dataclass(frozen=True)
class Plan:
    """How one column is filled: from a trained `field`, or else by the readers, with the question as a search."""

    question: Question
    field: str = ""
    query: Query | None = None
    threshold: float | None = None


def read_papers(
    models: Models, plans: Sequence[Plan], papers: Mapping[int, Document], total: int
) -> Iterator[list[Result]]:
    """For each paper, given by its place, a result for each plan. All trained fields come from one pass."""
    readable = {place: paper for place, paper in papers.items() if paper.text.strip() and not paper.notice}
    trained = {plan.field: plan.threshold for plan in plans if plan.field not in ("", MAIN_FINDING)}
    fields = read_fields(models["extraction"], readable, trained) if trained else {}
    if any(plan.field == MAIN_FINDING for plan in plans):
        fields[MAIN_FINDING] = main_findings(models["relevance"], readable)
    citations = {place: Paper.of(paper) for place, paper in papers.items()}
    columns = []
    for plan in plans:
        asked, query = plan.question, plan.query
        blank = Result(asked.text, asked.type, asked.type_inferred, papers_total=total, field=plan.field)
        results = {place: replace(blank, paper=citations[place]) for place in papers}
        blanks = {place: replace(results[place], passages_read=1, papers_read=1) for place in readable}
        if query:
            # With a language model, papers come one at a time.
            before = models.unusable_replies
            results |= _ask(models, plan, query, blanks)
            for place in blanks if models.unusable_replies > before else ():
                results[place] = results[place] if results[place].found else replace(results[place], reason=NO_REPLY)
        for place, answers in fields.get(plan.field, {}).items():
            shown = answers if asked.type == "list" else answers[:1]
            results[place] = replace(blanks[place], answers=shown, confidence=answers[0].score if answers else 0.0)
        columns.append([_finished(result, plan, place, papers[place]) for place, result in results.items()])
    return map(list, zip(*columns, strict=True))


def _finished(result: Result, plan: Plan, place: int, paper: Document) -> Result:
    lacks = plan.query.lacks(place) if plan.query else []
    if lacks and plan.threshold != 0:
        result = replace(result, answers=[], verdict="", related=[], confidence=0.0)
    if not result.found and not result.reason:
        result = replace(result, reason=why_silent(result, paper, lacks))
    if not plan.query:
        return result
    return with_wording(replace(result, papers_matching=plan.query.matching), plan.query, [place])


def _ask(models: Models, plan: Plan, query: Query, blanks: Mapping[int, Result]) -> Iterator[tuple[int, Result]]:
    """A reader takes an abstract whole. Of a whole paper, and for a verdict, the evidence model picks sentences."""
    question = plan.question
    takes_spans = question.type in ("factoid", "list", "cloze")
    long = [place for place in blanks if not takes_spans or len(query.papers[place].text) > _LONGEST_ABSTRACT]
    judged = (
        dict(zip(long, judge(models["relevance"], query, dict.fromkeys(long, MOST_SENTENCES)), strict=True))
        if long
        else {}
    )
    if not takes_spans:
        least = models.one_paper_threshold if plan.threshold is None else plan.threshold
        for place, paper in judged.items():
            result = replace(blanks[place], confidence=best_score(paper), passages_read=len(paper))
            yield place, with_answers(models, question, query, result, {place: paper}, least)
        return
    groups = [
        [one for one in judged[place] if one.score >= best_score(judged[place]) / 2]
        if place in judged
        else [replace(abstract_of(query.papers[place]), end=len(query.papers[place].text))]
        for place in blanks
    ]
    least = _LIKELIER_THAN_NOT if plan.threshold is None else plan.threshold
    least *= question.type not in models.language_roles  # its scores are no chances
    readings = read(models, question, [query.worded_for(place) for place in blanks], groups)
    for place, group, answers in zip(blanks, groups, readings, strict=True):
        # A quotation's score counts its sentence's relevance too, of which only the shortfall should count here.
        scale = 1 / max(best_score(group), models.threshold) if place in judged else 1
        chances = [answer.evidence[0].score * scale for answer in answers]
        kept = [answer for answer, chance in zip(answers, chances, strict=True) if chance >= least]
        shown = answers if kept and question.type == "list" else kept[:1]
        yield (
            place,
            replace(
                blanks[place], answers=shown, confidence=min(1.0, max(chances, default=0.0)), passages_read=len(group)
            ),
        )
