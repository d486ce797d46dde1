"""A question as a search: its terms, the other names of what it names, and the papers that match."""

import re
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from rapidfuzz.distance import DamerauLevenshtein
from rapidfuzz.process import extract

from ..modeling.abbreviations import definitions
from ..modeling.text import Span, american, find_whole, without_count, words
from .corpus import Corpus
from .names import Names
from .sentences import Asked, closest_sentences
from .terms import question_terms, text_terms

_SYMBOL = re.compile(r"\b[^\W\d_]+(?:-[^\W\d_]+)?-?\d\w*")  # IL-6, PD-L1, rs1801133
_EITHER = r"(?: or | ?\(|/)"
_NAME = r"([\w-]+)"
# Words that say what kind of answer is wanted, which no paper has to use.
_LEAD_IN = re.compile(
    r"^(?:please )?(?:(?:which|what|list|find)(?: the| all)? (?:papers|studies|articles|trials)"
    r"(?: (?:report|show|mention|describe|discuss)(?:ed)?)?|list|name|describe|explain)\b",
    re.IGNORECASE,
)
# The one word between "Does" and a verb of effect, unless it stands for whatever a paper tested.
_SUBJECT = re.compile(
    r"(?i)(?:do|does|did|can|could) (?!treatment|intervention|therap|drug|medic)([\w-]+) "
    r"(?:increase|decrease|reduce|raise|lower|improve|worsen|prevent|cause|affect|help|treat|relieve|prolong|shorten)\b"
)
_DEFINING_PAPERS = 20  # abbreviations are taken from this many of the best papers
_SHORTEST_TO_RESPELL = 5  # letters; most shorter words are one letter away from another word


class Query:
    def __init__(self, text: str, corpus: Corpus, names: Names) -> None:
        self.text, self.papers, self.index = text, corpus.papers, corpus.index
        self.can_answer = corpus.can_answer
        self.terms = question_terms(_LEAD_IN.sub("", without_count(text))) or question_terms(text)
        # BM25 of each term, under any of its names: [terms, papers]
        self.scores = np.array([self.index.scores([term]) for term in self.terms]).reshape(-1, len(self.papers))
        # For words of the question, each other name that the export uses, and the places of the papers that use it.
        self.other_names: dict[str, dict[str, set[int]]] = {}
        known = names.find(text)
        for name in known:
            for other in name.others:
                self._add_name(text[name.start : name.end], other)
        self._add_abbreviations()
        spans = [(name.start, name.end) for name in known if name.kind != "own"]
        spans += [symbol.span() for symbol in _SYMBOL.finditer(text)]
        # A paper on flaxseed has no vote on acupuncture, however alike the rest of the question.
        if (subject := _SUBJECT.match(text)) and self._rows(subject[1]):
            spans.append(subject.span(1))
        self.required = self._choices(spans)

    def ranking(self, needs_names: bool = False) -> np.ndarray:
        """The places of the papers that share a term with the question, and perhaps lack no name, best first."""
        total = self.scores.sum(axis=0) * self.can_answer
        for holders in self.required.values() if needs_names else ():
            total *= holders
        matching = np.flatnonzero(total)
        return matching[np.argsort(-total[matching], kind="stable")]

    @cached_property
    def matching(self) -> int:
        return len(self.ranking())

    def lacks(self, place: int) -> list[str]:
        """The question's drugs, genes and subject that a paper does not mention.

        This is a rule, because a model may take a sentence on IL-6 for one on IL-8.
        """
        return [choice for choice, holders in self.required.items() if not holders[place]]

    def synonyms(self, place: int) -> dict[str, list[str]]:
        """The other names by which a paper calls what the question names."""
        used = {
            asked: [other for other, places in others.items() if place in places]
            for asked, others in self.other_names.items()
        }
        return {asked: others for asked, others in used.items() if others}

    def put_to(self, place: int, limit: int) -> Asked:
        """The question with the closest sentences of one paper."""
        paper, synonyms = self.papers[place], self.synonyms(place)
        return Asked(self.worded_for(place), paper, closest_sentences(self.text, synonyms, paper, limit), synonyms)

    def worded_for(self, place: int) -> str:
        """The question with the paper's names in place of those that it lacks, for a reader that knows no others."""
        text = self.text
        for asked, others in self.synonyms(place).items():
            if not self._is_written(asked, place) and (spans := find_whole(asked, text, loose=True)):
                text = text[: spans[0][0]] + others[0] + text[spans[0][1] :]
        return text

    def matches(self, place: int) -> Iterator[tuple[str, str]]:
        """The question's words that a paper has only by another name or spelling, each with the paper's own."""
        paper = self.papers[place]
        used = set(words(paper.text))
        for asked, others in self.synonyms(place).items():
            if not self._is_written(asked, place):
                yield from ((asked, other) for other in others)
        spellings = {american(word): word for word in sorted(used)}
        indexed = {term: heading for heading in (*paper.mesh, *paper.substances) for term in question_terms(heading)}
        for word in words(self.text):
            if word not in used and american(word) in spellings:
                yield word, spellings[american(word)]
            elif not self.synonyms(place):
                only_indexed = (
                    term for term in question_terms(word) if term in indexed and not self._is_written(word, place)
                )
                yield from ((word, f"{indexed[term]} (a subject heading)") for term in only_indexed)

    @cached_property
    def unknown_words(self) -> dict[str, str]:
        """The question's words that no paper has by any name, each with a near spelling that some paper has, or ""."""
        found = re.findall(r"\w+(?:-\w+)*", self.text)
        return {word: self._near_spelling(word) for word in found if not self._holders(word).any()}

    def _is_written(self, phrase: str, place: int) -> bool:
        return set(text_terms(self.papers[place].text)).issuperset(question_terms(phrase))

    def _rows(self, phrase: str) -> list[int]:
        return [self.terms.index(term) for term in question_terms(phrase) if term in self.terms]

    def _holders(self, phrase: str) -> np.ndarray:
        """Which papers have all the terms of a part of the question: [papers]."""
        return np.asarray(self.scores[self._rows(phrase)].all(axis=0))

    def _add_name(self, asked: str, other: str) -> None:
        rows, terms = self._rows(asked), question_terms(other)
        if not rows or not terms or len(other) < 3 or terms == question_terms(asked):
            return
        scores = self.index.scores(terms) * self.can_answer
        if other.isalpha() and not other[1:].islower():
            # A cat is no CAT. Nor does an abbreviation count where a paper spells it out: its long form then decides.
            for place in np.flatnonzero(scores).tolist():
                text = self.papers[place].text
                scores[place] *= other in text and f"({other})" not in text
        if scores.any():
            self.scores[rows] = np.maximum(self.scores[rows], scores / len(rows))
            self.other_names.setdefault(asked, {})[other] = set(np.flatnonzero(scores).tolist())

    def _add_abbreviations(self) -> None:
        """Those that the question defines, and those that the best papers define for its words."""
        own = definitions(re.sub(r"(?<=\w{3})\(", " (", self.text))
        pairs = dict.fromkeys(pair for long, short in own for pair in ((long, short), (short, long)))
        for place in self.ranking()[:_DEFINING_PAPERS]:
            spelt_out = definitions(self.papers[place].text)
            pairs |= dict.fromkeys(pair for pair in spelt_out if set(question_terms(pair[0])) <= set(self.terms))
        for asked, other in pairs:
            self._add_name(asked, other)

    def _choices(self, spans: list[Span]) -> dict[str, np.ndarray]:
        """The papers that hold each name. In "A or B", "A/B" and "A (B)", either name serves."""
        choices = {}
        for start, end in spans:
            name = self.text[start:end]
            # A symbol inside a longer name is part of that name.
            if any(first <= start and end <= last and last - first > end - start for first, last in spans):
                continue
            either = re.findall(rf"{_NAME}{_EITHER}$", self.text[:start])
            either += re.findall(rf"^{_EITHER}{_NAME}", self.text[end:])
            either += [
                self.text[first:last]
                for first, last in spans
                if re.fullmatch(_EITHER, self.text[last:start]) or re.fullmatch(_EITHER, self.text[end:first])
            ]
            choices[name] = np.any([self._holders(one) for one in (name, *filter(self._rows, either))], axis=0)
        return choices

    def _near_spelling(self, word: str) -> str:
        # IL-6 is no misspelling of IL-8.
        if len(word) < _SHORTEST_TO_RESPELL or not word.isalpha():
            return ""
        term = question_terms(word)[0]
        terms = self.index.terms_from(term[0])
        for near, _, _ in extract(term, terms, scorer=DamerauLevenshtein.distance, score_cutoff=1 + len(term) // 8):
            paper = self.papers[int(self.index.scores([near]).argmax())]
            for written in re.findall(r"[^\W\d_]+", paper.text):
                if question_terms(written) == [near]:
                    return written.lower() if written.istitle() else written
        return ""
