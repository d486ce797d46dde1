"""Fit the names, the term weights and the word-match score of `ask` on BioASQ 1B-7B. It needs no model.

python benchmarks/ask_fit_words.py
"""

from collections import Counter, defaultdict

import numpy as np
from ask_corpus import abstracts, among_abstracts, edition, own_articles, snippet_articles
from ask_fitting import fit_best_of_bag, save_table

from biomedqa.data.bioasq import BioASQQuestion
from biomedqa.literature.query import ENDING, Query
from biomedqa.literature.search import Index
from biomedqa.literature.terms import question_terms, text_terms
from biomedqa.literature.word_match import FEATURES, match_features

COMMON = 12  # abstracts; a rarer term is left out of the table


def term_weights(questions: list[BioASQQuestion]) -> dict:
    """Each term's need (how often the articles of a question that has it hold it too) and rarity."""
    frequency = Counter(term for paper in abstracts() for term in set(text_terms(paper.text)))
    articles = {article.id: set(text_terms(article.text)) for article in snippet_articles(questions)}
    shares = defaultdict(list)
    for question in questions:
        for term in question_terms(question.body) if question.snippets else ():
            shares[term].append(np.mean([term in articles[pmid] for pmid in own_articles(question)]))
    # A term that few questions use leans on the mean for terms about as common as it.
    bands = defaultdict(list)
    for term, values in shares.items():
        bands[min(frequency[term].bit_length(), 12)].append(np.mean(values))
    usual = {band: float(np.mean(values)) for band, values in bands.items()}

    def entry(count: int, values: list[float]) -> list[float]:
        need = (sum(values) + 1.5 * usual[min(count.bit_length(), 12)]) / (len(values) + 1.5)
        return [round(float(np.clip(need, 0.02, 0.97)), 2), round(float(np.log(len(abstracts()) / (count + 0.5))), 1)]

    terms = sorted(term for term, count in frequency.items() if count >= COMMON)
    return {"unknown": entry(1, []), "terms": {term: entry(frequency[term], shares[term]) for term in terms}}


def names() -> dict[str, str]:
    """The terms that are mostly annotated as a gene, chemical or disease, and the endings that rare ones share."""
    frequency = Counter(term for paper in abstracts() for term in set(text_terms(paper.text)))
    annotated: Counter[str] = Counter()
    for paper in abstracts():
        mentions = (mention.text for mention in paper.mentions if mention.type in ("Gene", "Chemical", "Disease"))
        annotated.update({terms[0] for terms in map(question_terms, mentions) if len(terms) == 1})
    words = [term for term in frequency if term.isalpha() and len(term) > 2]
    named = {term for term in words if annotated[term] >= frequency[term] / 2}
    endings = defaultdict(list)
    for term in words:
        if frequency[term] < COMMON and len(term) > ENDING + 1:
            endings[term[-ENDING:]].append(term in named)
    shared = [ending for ending, flags in endings.items() if len(flags) >= 3 and np.mean(flags) >= 0.5]
    # A common word for a kind of thing, such as "cancer", has too many synonyms to insist on.
    particular = [term for term in named if 1 < frequency[term] < len(abstracts()) / 50]
    return {"terms": " ".join(sorted(particular)), "endings": " ".join(sorted(shared))}


def bags(questions: list[BioASQQuestion]) -> list[tuple[np.ndarray, bool]]:
    """For each question, the sentences of its own articles, and those of the near misses that search finds."""
    index = Index(among_abstracts(snippet_articles(questions)))
    result = []
    for question in questions:
        query, own = Query.of(question.body), own_articles(question)
        found = [index.papers[at] for at in index.search(query.terms, query.need)[:200]]
        for label in (True, False):
            papers = [paper for paper in found if (paper.id in own) == label][:20]
            if papers and own:
                result.append((np.concatenate([match_features(query, paper)[1] for paper in papers]), label))
    return result


def main() -> None:
    editions = {number: edition(number) for number in range(1, 8)}
    save_table("names", names())
    examples = []
    for held_out in ((4, 5), (6, 7)):
        # The score must learn from term weights that have not seen its questions.
        save_table("term_weights", term_weights([q for n in editions if n not in held_out for q in editions[n]]))
        examples += bags([question for number in held_out for question in editions[number]])
    *weights, bias = fit_best_of_bag(examples)
    save_table("word_match", dict(zip(FEATURES, weights, strict=True)) | {"bias": bias})
    save_table("term_weights", term_weights([question for group in editions.values() for question in group]))


if __name__ == "__main__":
    main()
