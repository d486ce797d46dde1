"""Papers in CSV, TSV and Excel workbooks: a row for each paper, or Embase's layout with a row for each field."""

import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice

from ..documents import Document, Tally
from ..files import MAX_AT_ONCE, PathLike, open_binary
from ..tables import HEADER_WITHIN, column_key, find_header, header_score, named_rows, read_cells
from .rows import ABSTRACT, COLUMNS, TITLE, Row, row_document

MAX_WORKBOOK_RATIO = 100  # of unpacked to packed size
_SMALL_WORKBOOK = 100_000  # bytes; a smaller one may unpack to as much as one of this size
_MAX_SHEET_ROWS = 1 << 20  # Excel's own limit


def _no_abstracts(path: PathLike) -> ValueError:
    return ValueError(
        f"{path}: has no column named Abstract. Export the records again with their abstracts. "
        'PubMed\'s CSV export never holds them: in PubMed, choose Save and then Format "PubMed" instead'
    )


def _fields_by_row(cells: Iterable[list[str]], path: PathLike) -> Iterator[Row]:
    record: dict[str, list[str]] = {}
    for name, *values in cells:
        key, values = column_key(name), list(filter(None, values))
        if key in TITLE and len(values) > 1:
            raise ValueError(f"{path}: has a column for each paper. Give each paper a row, under a row of column names")
        if key in record and key in COLUMNS:
            yield record
            record = {}
        record[key] = values
    yield record


def _rows(cells: Iterator[list[str]], path: PathLike) -> Iterator[Row] | None:
    """The records of a table whose first row names a known field, or None if it has no abstracts."""
    cells = (row for row in cells if any(row))
    head = list(islice(cells, HEADER_WITHIN))
    if not head:
        return None
    if header_score(head[0], COLUMNS) == 1 and header_score([row[0] for row in head], COLUMNS) > 1:
        return _fields_by_row(chain(head, cells), path)
    return named_rows(chain(head, cells), path) if header_score(head[0], ABSTRACT) else None


def read_csv(path: PathLike, tally: Tally) -> Iterator[Document]:
    header = find_header(path, COLUMNS)
    rows = _rows(read_cells(path, *header), path) if header else None
    if rows is None:
        raise _no_abstracts(path)
    for number, row in enumerate(rows, 1):
        yield row_document(row, path, number, tally)


def _check_size(archive: zipfile.ZipFile) -> None:
    """zipfile never unpacks more than a part's declared size, so the declared sizes can be trusted."""
    parts = archive.infolist()
    if max((part.file_size for part in parts), default=0) > MAX_AT_ONCE:
        raise ValueError(f"a part of it unpacks to more than the limit of {MAX_AT_ONCE // 10**6} MB")
    packed = max(sum(part.compress_size for part in parts), _SMALL_WORKBOOK)
    if sum(part.file_size for part in parts) > MAX_WORKBOOK_RATIO * packed:
        raise ValueError(f"it unpacks to more than the limit of {MAX_WORKBOOK_RATIO} times its size")


def read_sheets(path: PathLike) -> Iterator[Iterator[list[str]]]:
    """The rows of each visible sheet, as text. A formula gives the value that was last saved."""
    import openpyxl  # it takes a while to import, and few runs need it
    from openpyxl.utils.escape import unescape

    # openpyxl has no error class of its own for a damaged file.
    damage = (zipfile.BadZipFile, zlib.error, EOFError, OSError, LookupError, SyntaxError, TypeError, ValueError)

    def refusal(error: Exception) -> ValueError:
        return ValueError(f'{path}: not a readable Excel workbook ({error}). Save it again, or as "CSV UTF-8"')

    def texts(rows: Iterable[tuple[object, ...]]) -> Iterator[list[str]]:
        try:
            for row in islice(rows, _MAX_SHEET_ROWS):
                yield ["" if value is None else unescape(str(value)).strip() for value in row]
        except damage as error:
            raise refusal(error) from error

    with open_binary(path) as file:
        try:
            with zipfile.ZipFile(file) as archive:
                _check_size(archive)
            # It warns of styles and validation rules that it would lose on saving.
            with warnings.catch_warnings(action="ignore"):
                workbook = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        except damage as error:
            raise refusal(error) from error
        for sheet in workbook.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some programs declare a wrong size, which would cut rows off
                yield texts(sheet.iter_rows(values_only=True))


def read_workbook(path: PathLike, tally: Tally) -> Iterator[Document]:
    """The papers on every visible sheet that has a column of abstracts."""
    numbers = count(1)
    has_abstracts = False
    for cells in read_sheets(path):
        head = list(islice(cells, HEADER_WITHIN))
        scores = [header_score(row, COLUMNS) for row in head]
        rows = _rows(chain(head[scores.index(max(scores)) :], cells), path) if any(scores) else None
        if rows is None:
            tally["sheets skipped (no column of abstracts)"] += any(map(any, head))
            continue
        has_abstracts = True
        for row in rows:
            yield row_document(row, path, next(numbers), tally)
    if not has_abstracts:
        raise _no_abstracts(path)
