"""A paper's trained fields and its main finding, as answers with their quotations."""

import re
from collections.abc import Mapping, Sequence

from ..data.documents import Document
from ..modeling.extraction import Cell
from ..pipelines.pipeline_base import ReaderPipeline
from ..search.sentences import Asked, paragraphs, section_role, sentences
from .judging import judge_sentences
from .passages import Passage, abstract_of
from .results import Answer

ByPlace = dict[int, list[Answer]]
_DESIGN_TYPE = re.compile(
    r"(?i)meta-?analysis|systematic review|randomi[sz]ed controlled trial|protocol|case reports?|observational study"
)
_FINDING_CANDIDATES = 6  # the abstract's last sentences


def _answers(cell: Cell | None, passages: Sequence[Passage], least: float) -> list[Answer]:
    answers = []
    for one in cell["answers"] if cell and cell["score"] >= least else ():
        [where] = one["evidence"]
        quote = passages[where["passage"]].quote(where["start"], where["end"], one["score"])
        answers.append(Answer(one["answer"], one["score"], [quote]))
    return answers


def _own_work(paper: Document) -> dict[str, list[Passage]]:
    """A whole paper's methods and its results. Its other sections give other studies' sizes and doses."""
    parts: dict[str, list[Passage]] = {"method": [], "result": []}
    for start, end, section in paragraphs(paper):
        passage = Passage(paper, start, end)
        is_prose = end - start > 80 and " — " not in passage.text
        if is_prose and (role := section_role(section)) in parts:
            parts[role].append(passage)
    return parts


def read_fields(
    pipe: ReaderPipeline, papers: Mapping[int, Document], thresholds: Mapping[str, float | None]
) -> dict[str, ByPlace]:
    """Each field's answers. They come from the abstract, and from the body where the abstract has none."""
    least = {name: pipe.model.config.threshold if given is None else given for name, given in thresholds.items()}
    found: dict[str, ByPlace] = {name: {place: [] for place in papers} for name in least}

    def fill(groups: Mapping[int, list[Passage]], names: Sequence[str]) -> None:
        groups = {
            place: group for place, group in groups.items() if group and not all(found[name][place] for name in names)
        }
        items = [{"context": [one.text for one in group]} for group in groups.values()]
        for (place, group), row in zip(groups.items(), pipe(items, threshold=min(least.values())), strict=True):
            for name in names:
                found[name][place] = found[name][place] or _answers(row[name], group, least[name])

    fill(
        {place: [abstract_of(paper)] for place, paper in papers.items() if paper.title.strip() or paper.abstract},
        [*least],
    )
    bodies = {place: _own_work(paper) for place, paper in papers.items() if paper.full_text}
    # The methods name the harms that were looked for, and the results those that occurred.
    fill(
        {place: body["method"] for place, body in bodies.items()}, [name for name in least if name != "adverse_events"]
    )
    in_results = [name for name in least if name.endswith("_size") or name in ("adverse_events", "arms", "age")]
    fill({place: body["result"] for place, body in bodies.items()}, in_results)
    for place, answers in found.get("study_design", {}).items():
        stated = [kind for kind in papers[place].publication_types if _DESIGN_TYPE.search(kind)]
        # The text says more of a trial, but a review's text describes the studies that it reviews.
        if stated and (not answers or papers[place].is_review):
            answers[:] = [Answer(stated[0], 1.0, [])]
    return found


def main_findings(pipe: ReaderPipeline, papers: Mapping[int, Document]) -> ByPlace:
    """The sentence that is likeliest to be a finding, and to answer the question that the title stands for."""
    questions = []
    for paper in papers.values():
        own = [one for one in sentences(paper) if one.passage == 1] or [
            one for one in sentences(paper) if one.passage and section_role(paper.locate(one.start)[0]) == "conclusion"
        ]
        questions.append(Asked(paper.title.strip()[:300] or "What was found?", paper, own[-_FINDING_CANDIDATES:]))
    found: ByPlace = {}
    for place, judged in zip(papers, judge_sentences(pipe, questions), strict=True):
        best = max((one for one in judged if one.finding >= 0.5), key=lambda one: one.score * one.finding, default=None)
        found[place] = []
        if best and not papers[place].is_protocol:
            score = min(best.score, best.finding)
            found[place] = [Answer(best.text, score, [best.quote_all(score)])]
    return found
