"""The papers of the evidence reader's data: those that are held out, and a search among the rest."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..data.documents import Document
from ..data.evidence_files import EvidenceData
from ..data.sentence_roles import labelled_sentences
from ..modeling import paper_context
from ..modeling.text import words
from ..search.index import Index
from ..search.terms import question_terms

# The same questions and sentences are compared again and again.
terms = lru_cache(maxsize=1 << 16)(paper_context.terms)


class HeldOut:
    """The questions and papers of dev and test data. Corpora share no ids, so papers are also known by sentences."""

    def __init__(self, *splits: EvidenceData) -> None:
        papers = [paper for data in splits for paper in all_papers(data)]
        self.questions = {tuple(words(question.text)) for data in splits for question in data.questions}
        self.pmids = {paper.pmid for paper in papers} - {""}
        self.sentences = {key for paper in papers for key in self._keys(paper)}

    @staticmethod
    def _keys(paper: Document) -> Iterator[str]:
        keys = ("".join(words(sentence.text)) for sentence, _ in labelled_sentences(paper))
        return (key for key in keys if len(key) > 70)

    def has(self, paper: Document) -> bool:
        return paper.pmid in self.pmids or not self.sentences.isdisjoint(self._keys(paper))

    def remove_from(self, data: EvidenceData) -> EvidenceData:
        questions = [
            replace(question, cited=tuple(one for one in question.cited if not self.has(one.paper)))
            for question in data.questions
            if tuple(words(question.text)) not in self.questions
        ]
        # SciFact's claims come in families about one paper, so a claim goes whole if any of its papers does.
        emptied = {question.text for question in questions if not question.cited and question.source != "bioasq"}
        return EvidenceData(
            [question for question in questions if question.text not in emptied],
            [effect for effect in data.effects if not self.has(effect.abstract)],
            [paper for paper in data.papers if not self.has(paper)],
        )


def all_papers(data: EvidenceData) -> list[Document]:
    cited = (one.paper for question in data.questions for one in question.cited)
    return list(dict.fromkeys([*cited, *(effect.abstract for effect in data.effects), *data.papers]))


class PaperPool:
    """Finds the sentences that a word search would put first, as those are the ones that the reader will be given."""

    def __init__(self, papers: Iterable[Document]) -> None:
        self.papers = list(papers)
        self.counts = Counter(term for paper in self.papers for term in terms(paper.text))
        index = Index.of(self.papers)
        self.scores = lru_cache(maxsize=2048)(lambda term: index.scores([term]))

    def search(self, question: str, limit: int) -> list[Document]:
        scores = sum(map(self.scores, question_terms(question)), np.zeros(len(self.papers)))
        return [self.papers[index] for index in (-scores).argsort(kind="stable")[:limit]]

    def weight(self, term: str) -> float:
        return (self.counts.get(term, 0) + 1) ** -0.2

    def overlap(self, question: str, text: str) -> float:
        """The share of the question that the text repeats, with rare words counting for more."""
        asked, said = sorted(terms(question)), terms(text)
        return sum(self.weight(term) for term in asked if term in said) / (sum(map(self.weight, asked)) or 1)

    def rarest(self, question: str) -> list[str]:
        return sorted(terms(question), key=lambda term: (self.counts.get(term, 0), term))
