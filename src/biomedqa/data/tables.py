"""CSV and TSV files as spreadsheets save them: any usual separator, and perhaps notes above the header."""

import csv
import re
from collections.abc import Collection, Iterator
from itertools import islice, zip_longest

from .files import PathLike, open_text

_HEADER_WITHIN = 20  # lines
_LONGEST_CELL = 10_000_000


def column_key(name: str) -> str:
    """A column's name without case, spaces or punctuation: "PubMed ID" gives "pubmedid"."""
    return re.sub(r"[\W_]", "", name).lower()


def find_header(path: PathLike, wanted: Collection[str]) -> tuple[int, str] | None:
    """How many lines precede the first row with a wanted column, and the separator; None without such a row."""
    with open_text(path, newline="") as file:
        for number, line in enumerate(islice(file, _HEADER_WITHIN)):
            separator = max(",;\t|", key=line.count)
            if any(column_key(name) in wanted for name in line.split(separator)):
                return number, separator
    return None


def read_rows(path: PathLike, skip: int, separator: str) -> Iterator[dict[str, str]]:
    """Each non-empty row under the header that `find_header` found, by `column_key`."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    with open_text(path, newline="") as file:
        # Tab-separated exports leave quotation marks unescaped, so only the others can be read strictly.
        rows = csv.reader(
            islice(file, skip, None), delimiter=separator, skipinitialspace=True, strict=separator != "\t"
        )
        try:
            header = [column_key(name) for name in next(rows)]
            for row in rows:
                cells = [cell.strip() for cell in row]
                if any(cells[len(header) :]):
                    raise csv.Error(
                        f"more cells than columns; put quotation marks around text that holds {separator!r}"
                    )
                if any(cells) and [column_key(cell[:80]) for cell in cells] != header:
                    yield dict(zip_longest(header, cells[: len(header)], fillvalue=""))
        except csv.Error as error:
            raise ValueError(f"{path}, line {skip + rows.line_num}: damaged or cut short ({error})") from error
