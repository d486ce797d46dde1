"""Annotated files to one file of cloze questions, streamed."""

import json
import logging
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from tqdm import tqdm

from .cloze_building import build_questions
from .exports import read_documents
from .files import PathLike
from .library import export_files
from .outputs import check_output, write_output

logger = logging.getLogger(__name__)


def write_questions(
    inputs: Sequence[PathLike], output: PathLike, pmids: Collection[str] | None = None, **building: Any
) -> int:
    """Returns how many questions were written. `building` goes to `build_questions`."""
    paths = list(export_files(inputs))
    check_output(output, paths, kind="questions")
    repairs: Counter[str] = Counter()
    unseen = set(pmids or ())
    documents = annotated = questions = 0
    with write_output(output, newline="\n", kind="questions") as file:
        read = (document for path in paths for document in read_documents(path, repairs))
        for document in tqdm(read, unit=" abstracts", disable=None, leave=False):
            if pmids is not None:
                if document.id not in unseen:
                    continue
                unseen.remove(document.id)
            documents += 1
            annotated += any(mention.identifier for mention in document.mentions)
            for row in build_questions(document, **building):
                file.write(json.dumps(row) + "\n")
                questions += 1
        if not annotated:
            raise ValueError(
                "No linked entity annotations were found. Export the abstracts from PubTator, as text or BioC."
            )
    counts = "".join(f"; {count:,} {what}" for what, count in repairs.items())
    logger.info("Wrote %s questions from %s abstracts%s.", f"{questions:,}", f"{documents:,}", counts)
    if unseen:
        logger.warning("%s of the listed PMIDs are not in these files, such as %s.", f"{len(unseen):,}", min(unseen))
    return questions
