"""CSV and TSV files as spreadsheets save them: any usual separator, and perhaps notes above the header."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Literal

from .files import PathLike, open_text

HEADER_WITHIN = 50  # lines
_LONGEST_CELL = 10_000_000
# Excel turns the gene SEPT2 and the range 1-2 into dates, 2310009E13 into a float, and 007 into 7.
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
# It also runs a cell that starts like a formula. The review page uses this pattern too.
CHANGED_BY_SPREADSHEETS = re.compile(
    rf"^(?:\s*[=+\-@＝＋－＠]|[\t\r]|(?:{_MONTH}[- ]?\d\d?|\d+(?:[-/:]\d+){{1,2}}|\d+e\d+|0\d+|\d{{12,}})$)",
    re.IGNORECASE,
)


@lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """A column's name without case, spaces or punctuation: "PubMed ID" gives "pubmedid"."""
    return re.sub(r"[\W_]", "", name).lower()


def header_score(cells: Iterable[str], wanted: Collection[str]) -> int:
    """How many of the wanted columns these cells name."""
    return len({column_key(cell) for cell in cells if len(cell) < 80}.intersection(wanted))


def find_header(path: PathLike, wanted: Collection[str]) -> tuple[int, str] | None:
    """How many lines precede the row that names most wanted columns, and the separator; None without such a row."""
    best, header = 0, None
    with open_text(path, newline="") as file:
        for number, line in enumerate(islice(file, HEADER_WITHIN)):
            for separator in sorted(",;\t|", key=line.count, reverse=True):
                if (score := header_score(line.split(separator), wanted)) > best:
                    best, header = score, (number, separator)
    return header


def _cells(path: PathLike, skip: int, separator: str, quoted: bool) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    with open_text(path, newline="") as file:
        lines = islice(file, skip, None)
        quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True, quoting=quoting)
        try:
            for row in rows:
                if not quoted and len(row) == 1 and row[0].strip():
                    raise csv.Error("a quotation mark is never closed")
                yield [cell.strip() for cell in row]
        except csv.Error as error:
            raise ValueError(f"{path}, line {skip + rows.line_num}: damaged or cut short ({error})") from error


def _tabs_are_quoted(path: PathLike, skip: int) -> bool:
    """Spreadsheets quote cells. Databases' tab-separated exports do not, so there a quotation mark is only text."""
    rows = _cells(path, skip, "\t", quoted=True)
    try:
        width = sum(map(bool, next(rows)))
        # A cell that runs over a line's end and holds a whole row's tabs has swallowed a row.
        return not any("\n" in cell and cell.count("\t") >= max(1, width - 1) for row in rows for cell in row)
    except ValueError:
        return False


def read_cells(path: PathLike, skip: int, separator: str) -> Iterator[list[str]]:
    """Each row's cells, from the header that `find_header` found."""
    return _cells(path, skip, separator, quoted=separator != "\t" or _tabs_are_quoted(path, skip))


def named_rows(cells: Iterator[list[str]], path: PathLike) -> Iterator[dict[str, str]]:
    """Each non-empty row under the first, by `column_key`. Of two columns with one name, the first filled counts."""
    names = next(cells)
    header = [column_key(name) for name in names]
    for number, row in enumerate(cells, 1):
        if any(row[len(header) :]):
            raise ValueError(
                f"{path}, row {number} under the header: more cells than columns. "
                "Name every column, and put quotation marks around text that holds the separator"
            )
        # Files that were joined repeat the header.
        if any(row) and not (len(row) == len(header) and all(map(_names_column, row, header))):
            named = dict.fromkeys(header, "")
            for key, cell in zip(header, row, strict=False):
                named[key] = named[key] or cell
            yield named


def _names_column(cell: str, key: str) -> bool:
    return column_key(cell[:200]) == key


def read_rows(path: PathLike, skip: int, separator: str) -> Iterator[dict[str, str]]:
    """Each non-empty row under the header that `find_header` found, by `column_key`."""
    return named_rows(read_cells(path, skip, separator), path)


def split_names(text: str) -> list[str]:
    """Names between semicolons or bars; without those, between commas that are not inside a name, as in 2,4-D."""
    names = re.split(r"[;|]" if re.search(r"[;|]", text) else r"(?<![\d'′]),|,(?!\d)", text)
    return list(filter(None, (name.strip().strip('"').strip() for name in names)))


def as_text(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running or converting a cell."""
    return f"'{value}" if isinstance(value, str) and CHANGED_BY_SPREADSHEETS.match(value) else value
