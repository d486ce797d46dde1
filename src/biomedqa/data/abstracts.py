"""Full-abstract mode: read a question's articles whole, in place of their snippets."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from biomedqa.data.bioasq import BioASQQuestion, Paths, Snippet
from biomedqa.data.library import read_library

logger = logging.getLogger(__name__)


def with_abstracts(questions: Sequence[BioASQQuestion], exports: Paths) -> list[BioASQQuestion]:
    """Replace each article's snippets by its title and abstract. One that the exports lack keeps its snippets."""
    texts = {paper.pmid: paper.text for paper in read_library(exports).documents if paper.pmid and paper.abstract}
    cited = {snippet.pmid for question in questions for snippet in question.snippets} - {""}
    found = cited & texts.keys()
    if not found:
        raise ValueError(f"The abstracts given hold none of the {len(cited):,} articles that the snippets come from.")
    logger.log(
        logging.INFO if found == cited else logging.WARNING,
        "Abstracts: found %d of %d articles; the other %d are read as snippets.",
        len(found),
        len(cited),
        len(cited - found),
    )

    def whole(snippet: Snippet) -> Snippet:
        return Snippet(texts[snippet.pmid], snippet.document, "abstract") if snippet.pmid in found else snippet

    return [replace(question, snippets=tuple(dict.fromkeys(map(whole, question.snippets)))) for question in questions]
