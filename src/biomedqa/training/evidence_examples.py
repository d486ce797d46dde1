"""Training items for the evidence reader: each question with a few sentences that answer it, and a few that don't."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..data.documents import Document
from ..data.evidence_files import Cited, EvidenceData, LabelledQuestion
from ..data.sentence_roles import FINDING, Roles, labelled_sentences
from ..modeling.claims import opposite
from ..modeling.evidence import NO
from ..modeling.paper_context import PaperContext
from ..modeling.sentences import Sentence
from ..modeling.text import find_whole
from ..search.sentences import Asked, closest_sentences, section_role, sentences
from .evidence_papers import PaperPool, all_papers, terms

Item = dict[str, Any]

_LONGEST_SENTENCE = 420  # characters; longer ones cost more than they teach
_HIDDEN_HEADINGS = 0.7  # the share of sentences whose section is withheld, so that plain abstracts work
_SNIPPETS = 0.12  # the share of items whose sentences are shown without their papers


@dataclass(frozen=True)
class Mix:
    """How many sentences of each kind a question gets, on average."""

    answering: float
    same_paper: float = 0
    other_papers: float = 0
    renamed: float = 0  # copies of the question that ask about another drug, gene or number
    whole_paper: float = 0  # the chance that it is also put to its whole paper


# By source, or for BioASQ by answer or type. Its rare "no" questions get more sentences.
_FIRST_MIX = {
    "factoid": Mix(1.8, 1.5, 1.5, 0.3),
    "list": Mix(1.8, 1.2, 1.2, 0.15),
    "summary": Mix(0.8, 0, 0.6, 0.1),
    "yes": Mix(2, 0.5, 1.2, 0.3),
    "no": Mix(6, 0.5, 0.9, 0),
    "squad": Mix(0.6, 0.6, 0.1),
    "pubmedqa": Mix(2, 1.6, 0.3, 0.1),
    "scifact": Mix(2, 1.2, 0.1, 0.1),
    "effects": Mix(1, 0.3, 0.1, 0.06),
    "titles": Mix(1.2, 0.3, 0.2, 0.4),
    "denials": Mix(1, 0, 0, 0.25),
    "papers": Mix(1, 0.3, 0.3, 0.3),
}
# For a model that knows the stances already: more of what a search brings up wrongly, and of whole papers.
_SEARCH_MIX = {
    "factoid": Mix(1.5, 0.8, 1.7, 0.15),
    "list": Mix(1.3, 0.6, 1.4, 0.1),
    "summary": Mix(0.5, 0, 0.6),
    "yes": Mix(1.5, 0.3, 2.4, 0.2),
    "no": Mix(4, 0.3, 2),
    "squad": Mix(0, whole_paper=0.9),
    "pubmedqa": Mix(1, 0.5, 1),
    "scifact": Mix(1.2, 0.7, 0.4),
    "effects": Mix(0.1, 0, 0.06, whole_paper=0.3),
    "titles": Mix(0.5, 0.1, 0.6, 0.2),
    "denials": Mix(0.6, 0, 0.3),
    "papers": Mix(0.5, 0.1, 0.6, 0.2),
}
MIXES = {"stances": _FIRST_MIX, "search": _SEARCH_MIX}


@dataclass(frozen=True)
class Example:
    paper: Document
    sentence: Sentence
    roles: Roles
    relevant: bool | None = None
    stance: tuple[str, ...] = ()


def as_item(question: str, examples: Sequence[Example]) -> Item:
    """The pipeline's item for these sentences, with their labels."""
    papers = list(dict.fromkeys(example.paper for example in examples))
    sentences = [
        {"passage": papers.index(one.paper), "start": one.sentence.start, "end": one.sentence.end}
        | {"relevant": one.relevant, "role": one.roles or None, "stance": one.stance or None}
        for one in examples
    ]
    titles = [paper.title for paper in papers]
    return {
        "question": question,
        "context": [one.text for one in papers] or None,
        "titles": titles,
        "sentences": sentences,
    }


def is_quoted(sentence: Sentence, cited: Cited) -> bool:
    """Whether most of the sentence is evidence, or most of a piece of evidence lies in it."""
    return any(
        2 * (min(end, sentence.end) - max(start, sentence.start)) > min(end - start, len(sentence.text))
        for start, end in cited.evidence
    )


def names_answer(question: LabelledQuestion, text: str) -> bool:
    return any(find_whole(name, text, loose=True) for name in question.answers if len(name) < 200)


class ExampleMaker:
    def __init__(self, data: EvidenceData, rng: random.Random, mix: str) -> None:
        self.rng, self.pool, self.mixes = rng, PaperPool(all_papers(data)), MIXES[mix]
        self.names: dict[str, list[str]] = defaultdict(list)
        for paper in data.papers:
            for kind, name in dict.fromkeys((mention.type, mention.text) for mention in paper.mentions):
                self.names[kind].append(name)
        self.kinds = {name.lower(): kind for kind, names in self.names.items() for name in names}

    def items(self, question: LabelledQuestion) -> Iterator[Item]:
        key = question.source
        if key == "bioasq":
            key = ("no" if question.stance == NO else "yes") if question.type == "yesno" else question.type or "factoid"
        mix, text = self.mixes[key], question.text
        if mix.whole_paper and question.full and self.draw(mix.whole_paper):
            yield from self.whole_paper(question, question.full)
        wanted = self.draw(mix.answering)
        answering = self.answering(question)[:wanted] if wanted else []
        examples = [
            *answering,
            *(self.same_paper(question)[: self.draw(mix.same_paper)] if mix.same_paper else ()),
            *self.other_papers(question, self.draw(mix.other_papers)),
        ]
        # Claims and made-up questions are so many that a few of them are enough to learn their type from.
        kind = question.type or ("yesno" if question.stance and self.draw(0.2 if key == "scifact" else 0.02) else None)
        if examples or kind and mix.answering:
            yield self.item(question, text, examples) | ({"type": kind} if kind else {})
        if not answering:
            return
        first = answering[0]
        if self.draw(mix.renamed) and (renamed := self.renamed(text, first)):
            yield self.item(question, renamed, [replace(first, relevant=False, stance=())])
        if key in ("yes", "pubmedqa") and first.stance == ("for",) and (reverse := opposite(text)):
            yield self.item(question, reverse, [replace(first, stance=("against",))])

    def whole_paper(self, question: LabelledQuestion, cited: Cited) -> Iterator[Item]:
        """One sentence of the evidence, and one or two of the paper's others that come closest to the question."""
        paper, stance = cited.paper, question.stance or ("none",)
        closest = [one for one in closest_sentences(question.text, {}, paper, 12) if len(one.text) <= _LONGEST_SENTENCE]
        quoted = [one for one in sentences(paper) if len(one.text) <= _LONGEST_SENTENCE and is_quoted(one, cited)]
        if not quoted:
            return
        best = max(quoted, key=lambda one: self.pool.overlap(question.text, one.text) + 0.2 * self.rng.random())
        labels: dict[Sentence, Item] = {}
        for one in self.rng.sample(closest, len(closest)):
            role = section_role(paper.locate(one.start)[0]) if one.start >= paper.body_start else ""
            if one in quoted or names_answer(question, one.text):
                continue
            if question.answers or self.is_off_topic(
                question, replace(cited, evidence=((best.start, best.end),)), one.text
            ):
                labels[one] = {"relevant": False}
            elif role == "method":
                labels[one] = {"role": "method", "stance": "none"}
        labels = dict(list(labels.items())[: self.draw(1.5)])
        labels[best] = {"relevant": True, "stance": stance, "role": FINDING if question.stance else None}
        item = Asked(question.text, paper, list(labels)).as_item()
        yield item | {"sentences": [span | own for span, own in zip(item["sentences"], labels.values(), strict=True)]}

    def draw(self, mean: float) -> int:
        return int(mean + self.rng.random())

    def item(self, question: LabelledQuestion, text: str, examples: Sequence[Example]) -> Item:
        if self.rng.random() < _SNIPPETS:
            examples = [_without_paper(example, question.source) for example in examples]
        item = as_item(text, examples)
        for sentence in item["sentences"]:
            if sentence["start"] and self.rng.random() < _HIDDEN_HEADINGS:
                sentence["section"] = ""
        return item

    def sentences(self, paper: Document) -> list[Example]:
        labelled = labelled_sentences(paper)
        return [Example(paper, one, roles) for one, roles in labelled if 25 < len(one.text) <= _LONGEST_SENTENCE]

    def answering(self, question: LabelledQuestion) -> list[Example]:
        """The evidence, in the order in which it is worth training on."""
        ranked = []
        for cited in question.cited:
            for example in self.sentences(cited.paper):
                text = example.sentence.text
                is_span = question.source == "bioasq" and question.answers
                if not is_quoted(example.sentence, cited) or is_span and not names_answer(question, text):
                    continue
                stance = question.stance or (() if question.source in ("pubmedqa", "papers") else ("none",))
                roles = example.roles
                if question.source in ("effects", "titles") and not set(roles) & set(FINDING):
                    roles = FINDING
                elif question.stance and roles and set(roles) <= {"aim", "method"}:
                    stance = ("none",)
                overlap = self.pool.overlap(question.text, text)
                if question.source == "pubmedqa":
                    merit = overlap - 0.1 * example.sentence.number
                elif overlap or cited.whole or question.answers:
                    merit = self.rng.random() + 0.35 * cited.whole + 0.4 * overlap
                else:
                    continue
                ranked.append((merit, replace(example, roles=roles, relevant=True, stance=stance)))
        examples = [example for _, example in sorted(ranked, key=lambda pair: -pair[0])]
        if question.source == "pubmedqa":
            # The label holds for the conclusion as a whole, so its lesser sentences may also have no stance.
            examples[1:] = [
                replace(one, relevant=None, stance=one.stance and (*one.stance, "none")) for one in examples[1:]
            ]
        return examples

    def same_paper(self, question: LabelledQuestion) -> list[Example]:
        """Sentences of the cited papers that are no evidence, those most like the question first."""
        ranked = []
        for cited in question.cited:
            if question.source == "bioasq" and not (cited.whole and cited.evidence):
                continue
            for example in self.sentences(cited.paper):
                text, roles = example.sentence.text, set(example.roles)
                if is_quoted(example.sentence, cited) or names_answer(question, text):
                    continue
                overlap = self.pool.overlap(question.text, text)
                only_asks = (
                    roles and roles <= {"aim", "method"} or question.source == "pubmedqa" and "result" not in roles
                )
                if question.answers or question.source == "scifact" and not cited.evidence:
                    example = replace(example, relevant=False, stance=("none",))
                elif question.source != "papers" and (
                    only_asks or question.source == "scifact" and example.sentence.start
                ):
                    example = replace(example, relevant=False if overlap < 0.3 else None, stance=("none",))
                elif overlap < 0.3 and self.is_off_topic(question, cited, text):
                    example = replace(example, relevant=False)
                else:
                    continue
                ranked.append((overlap + 0.4 * self.rng.random(), example))
        return [example for _, example in sorted(ranked, key=lambda pair: -pair[0])]

    def is_off_topic(self, question: LabelledQuestion, cited: Cited, text: str) -> bool:
        """Whether a sentence has none of the words for which the evidence was chosen, such as a trial's outcome."""
        shared = terms(question.text) & terms(" ".join(cited.quotes))
        return len(shared - PaperContext(cited.paper.text).with_aliases(terms(text))) > len(shared) / 2

    def other_papers(self, question: LabelledQuestion, count: int) -> list[Example]:
        """The best matches in papers that are not cited, less those that may well answer the question too."""
        if not count:
            return []
        own = {cited.paper.text for cited in question.cited}
        key_terms = set(self.pool.rarest(question.text)[: 2 if question.type == "summary" else 3])
        ranked: list[tuple[float, Example]] = []
        for paper in self.pool.search(question.text, len(own) + 12):
            may_answer = names_answer(question, paper.text) if question.answers else key_terms <= terms(paper.text)
            if paper.text in own or may_answer or paper.title in {cited.paper.title for cited in question.cited} - {""}:
                continue
            if len(ranked) == count + 4:
                break
            scored = [(self.pool.overlap(question.text, one.sentence.text), one) for one in self.sentences(paper)]
            overlap, best = max(scored, key=lambda pair: pair[0], default=(1, None))
            if best and overlap < 0.85:
                ranked.append((overlap + 0.25 * self.rng.random(), replace(best, relevant=False)))
        return [example for _, example in sorted(ranked, key=lambda pair: -pair[0])[:count]]

    def renamed(self, question: str, example: Example) -> str | None:
        """The question about another name of the same kind, which the sentence therefore does not answer."""
        said = example.sentence.text
        shared = [word for word in re.findall(r"\w[\w-]*\w", question) if terms(word) and terms(word) <= terms(said)]
        numbered = [word for word in shared if re.search(r"[A-Za-z]-?\d", word)]
        named = [word for word in shared if self.kinds.get(word.lower()) in ("Chemical", "Gene", "Disease")]
        named = [word for word in named if self.pool.counts[min(terms(word))] < len(self.pool.papers) / 40]
        if numbered and self.rng.random() < 0.7:
            old = self.rng.choice(numbered)
            new = re.sub(r"\d(?=\D*$)", lambda digit: str((int(digit[0]) + self.rng.randrange(1, 9)) % 10), old)
        elif named:
            old = self.rng.choice(named)
            kind = self.kinds[old.lower()]
            # A name from elsewhere in the same paper is the hardest case. Abbreviations may stand for the old name.
            nearby = [one.text for one in example.paper.mentions if one.type == kind and not one.text.isupper()]
            new = self.rng.choice(nearby if nearby and self.rng.random() < 0.3 else self.names[kind])
        else:
            return None
        if terms(new) & PaperContext(example.paper.text).with_aliases(terms(f"{said} {question}")):
            return None
        return question.replace(old, new)


def _without_paper(example: Example, source: str) -> Example:
    text = example.sentence.text
    # A trial's result often calls its treatment "the study group", so alone it can't be known to be relevant.
    relevant = None if source == "effects" and example.relevant else example.relevant
    return replace(
        example, paper=Document("", "", text), sentence=Sentence(0, 1, len(text) + 1, text), relevant=relevant
    )
