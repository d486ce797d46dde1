"""A whole run of `biomedqa extract`: every paper's row, with people's corrections, progress, and resuming."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

from pydantic import JsonValue
from tqdm import tqdm

from ..data.documents import Document
from ..data.files import PathLike, stored_hash
from ..data.library import count, export_files
from ..data.outputs import keep_copy
from ..data.review.corrections import NOT_REPORTED, ColumnRecord, Correction, Corrections
from ..data.review.files import read_together
from ..data.review.placing import place_corrections, quoted_spans
from ..data.tables import column_key
from ..modeling.extraction import MAIN_FINDING
from ..runtime.resumable import Record, write_run
from .answering import roles
from .cells import Cell, Row
from .columns import Column, as_columns
from .literature import Literature
from .passages import abstract_of
from .tables import Table, table_format, write_table

logger = logging.getLogger(__name__)

_MOST_INPUTS_NAMED = 20


def _reviewed(correction: Correction, paper: Document) -> Cell:
    quotes = [abstract_of(paper).quote(start, end, 1.0) for start, end in quoted_spans(correction, paper.text)]
    return Cell(
        "filled" if correction.answer else NOT_REPORTED, correction.answer, None, quotes, review=correction.review
    )


class Extraction:
    """`Extraction(literature, "trial", ["corrections.json"]).write(["table.xlsx"])`.

    With no `columns`, they are those of the corrections, or else the trial template's.
    """

    def __init__(
        self, literature: Literature, columns: str | Sequence[str | Column] = (), corrections: Sequence[PathLike] = ()
    ) -> None:
        self.literature, self.correction_files = literature, list(corrections)
        self.corrections = read_together(corrections)
        earlier = [Column(**one.model_dump(exclude={"field"})) for one in self.corrections.columns if one.question]
        self.asked = as_columns(columns or earlier or "trial")
        planned = literature.plan_columns(self.asked)
        self.columns = [ColumnRecord(**column.model_dump(), field=plan.field) for column, plan in planned.items()]
        self.roles = {
            role for plan in planned.values() if plan.query for role in roles(literature.models, plan.question)
        }
        self.roles |= {
            "relevance" if plan.field == MAIN_FINDING else "extraction" for plan in planned.values() if plan.field
        }
        for column in self.columns:
            if column.field and column_key(column.question) != column_key(column.field):
                logger.info("%r goes to the trained field %s.", column.question, column.field)
        self.column_of = self._match_columns()
        self.placed, self.unplaced = place_corrections(self.corrections.cells, literature.papers)
        self.unplaced += [
            cell for place in self.placed.keys() - set(literature.corpus.places) for cell in self.placed[place]
        ]
        if corrections:
            logger.info("Kept %s.", count(len(self.corrections.cells) - len(self.unplaced), "reviewed cell"))
        if self.unplaced:
            cells, paper = count(len(self.unplaced), "reviewed cell"), self.unplaced[0].paper
            logger.warning("No paper in this table is surely the one for %s, such as that of %s.", cells, paper)

    def _match_columns(self) -> dict[str, str]:
        """The table's column for each corrected one: by name, or by question or field if it was renamed.

        One that the table lacks is added, with only what people wrote in it.
        """
        earlier = {column.name: column for column in self.corrections.columns}
        names = dict.fromkeys(cell.column for cell in self.corrections.cells)
        taken, matched = set(map(column_key, [*names, *earlier])), {}
        for name in names:
            old = earlier.get(name)
            same = [one for one in self.columns if column_key(one.name) == column_key(name)] or [
                one
                for one in self.columns
                if old
                and (one.field or one.question) == (old.field or old.question)
                and column_key(one.name) not in taken
            ]
            if not same:
                self.columns.append(ColumnRecord(name=name, question=""))
            matched[name] = (same or self.columns[-1:])[0].name
        return matched

    def record(self) -> dict[str, JsonValue]:
        """What made the table. Files are given by name and SHA-256, with no folder."""
        literature = self.literature
        files = [*export_files(literature.corpus.files), *map(Path, [*literature.name_files, *self.correction_files])]
        inputs: dict[str, JsonValue] = {file.name: stored_hash(file) for file in files[:_MOST_INPUTS_NAMED]}
        inputs |= {"further files": len(files) - _MOST_INPUTS_NAMED} if files[_MOST_INPUTS_NAMED:] else {}
        return {
            "biomedqa": version("biomedqa"),
            "papers": literature.summary,
            "inputs": inputs,
            "models": {role: literature.models.describe(role) for role in sorted(self.roles)},
            "columns": [column.model_dump(mode="json") for column in self.columns],
        }

    def _corrected(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row, place in zip(rows, self.literature.corpus.places, strict=True):
            cells = {column.name: row.cells.get(column.name, Cell("")) for column in self.columns}
            for correction in self.placed.get(place, ()):
                cells[self.column_of[correction.column]] = _reviewed(correction, self.literature.papers[place])
            yield Row(row.paper, cells)

    def rows(self) -> Iterator[Row]:
        return self._corrected(self.literature.extract(self.asked))

    def write(self, outputs: Sequence[PathLike] = (), format: str = "txt") -> None:
        """Write each output, or else to standard output. If the run is cut short, the same call goes on from there."""
        literature, record = self.literature, self.record()
        places = literature.corpus.places
        for path in outputs:
            table_format(path)

        def produce(done: int) -> Iterator[Record]:
            rows = literature.extract(self.asked, start=done)
            hidden = None if outputs else True  # None: shown on a terminal only
            return (row.to_dict() for row in tqdm(rows, total=len(places), initial=done, unit="paper", disable=hidden))

        def write(records: Iterable[Record], path: PathLike | None) -> None:
            replaces = (
                path and os.path.exists(path) and any(os.path.samefile(path, one) for one in self.correction_files)
            )
            if path and replaces and self.unplaced and table_format(path) != "json":
                logger.warning("%s holds cells that the new table lacks, so it is kept as %s.", path, keep_copy(path))
            rows = self._corrected(map(Row.from_dict, records))
            corrections = Corrections(columns=tuple(self.columns), cells=self.corrections.cells)
            write_table(
                Table(self.columns, rows, record, corrections, lambda at: literature.papers[places[at]].text),
                path,
                format,
            )

        settings = [[column.model_dump() for column in self.asked], version("biomedqa")]
        fingerprint = literature.fingerprint() | {"settings": settings} if outputs else {}
        write_run(outputs, produce, write, lambda _: "paper", fingerprint, literature.name_files)
        if outputs:
            logger.info("Wrote %s to %s.", count(len(places), "row"), ", ".join(map(str, outputs)))
