"""Yes/no: which side each paper is on, and what they say together."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from .passages import Passage
from .results import STATED, Answer, Evidence

_SIDES = {"for": "yes", "against": "no", "no difference": "no difference"}
_MAJORITY = 0.65  # of the votes' weight; two like papers outvote one, and three don't outvote two


@dataclass(frozen=True)
class Tally:
    verdict: str = ""  # yes, no, mixed, or "" where no paper takes a side
    answers: list[Answer] = field(default_factory=list)  # the papers of each side, the verdict's first
    related: list[Evidence] = field(default_factory=list)  # papers on the topic that take no side


def _weight(sentence: Passage) -> float:
    return sentence.score * sentence.stance_score


def _own_finding(paper: Sequence[Passage]) -> Passage | None:
    """The strongest result that takes a side. Reviews and protocols have none of their own."""
    if paper[0].paper.is_review or paper[0].paper.is_protocol:
        return None
    findings = [one for one in paper if one.stance in _SIDES and one.finding >= 0.5]
    return max(findings, key=lambda one: _weight(one) * one.finding, default=None)


def _statement(paper: Sequence[Passage]) -> Passage | None:
    """What the paper gives as known, or a review concludes. An aim or a method claims nothing."""
    stated = [one for one in paper if one.stance in _SIDES and one.role not in ("aim", "method")]
    return None if paper[0].paper.is_protocol else max(stated, key=_weight, default=None)


def tally(papers: Sequence[Sequence[Passage]], count_retracted: bool = False) -> Tally:
    """Each paper, given as its relevant sentences, votes once with its own finding.

    Settled facts are nobody's finding. So where no paper votes, the verdict is what they state, and is labelled so.
    """
    sides = [(_SIDES[one.stance], one) for one in map(_own_finding, papers) if one]
    if all(one.paper.retracted for _, one in sides):
        unheard = (paper for paper in papers if not _own_finding(paper))
        sides += [(_SIDES[one.stance] + STATED, one) for one in map(_statement, unheard) if one]
    counted = [(side, one) for side, one in sides if count_retracted or not one.paper.retracted]
    on_a_side = {one.paper.id for _, one in sides if counted}
    others = (paper for paper in papers if paper[0].paper.id not in on_a_side)
    closest = (max(paper, key=lambda one: one.score * (1 + one.finding)) for paper in others)
    related = [one.quote_all(one.score) for one in closest]
    if not counted:
        return Tally(related=related)

    shares = dict.fromkeys((side for side, _ in sides), 0.0)
    for side, one in counted:
        shares[side] += _weight(one) / sum(_weight(other) for _, other in counted)
    yes = sum(share for side, share in shares.items() if side.startswith("yes"))
    verdict = "yes" if yes >= _MAJORITY else "no" if yes <= 1 - _MAJORITY else "mixed"
    sides.sort(key=lambda pair: (pair[1].paper.retracted, -_weight(pair[1])))
    answers = [
        Answer(side, min(share, 1.0), [one.quote_all(_weight(one)) for own, one in sides if own == side])
        for side, share in shares.items()
    ]
    answers.sort(key=lambda answer: (answer.answer.startswith("yes") != (yes >= 0.5), -answer.score))
    return Tally(verdict, answers, related)
