"""The table as one standalone page for review. It needs no server, and its policy forbids every request."""

import base64
import hashlib
import json
from pathlib import Path
from typing import IO

from ...data.review.corrections import Corrections
from ...data.review.sheet import PAPER_HEADERS
from ...data.tables import CHANGED_BY_SPREADSHEETS
from ..cells import Cell
from .sheets import header, paper_values, row_checks
from .table import Table, key_of


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _embedded(value: object) -> str:
    """JSON that no text of a paper can break out of."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _cell(cell: Cell) -> dict[str, object]:
    quotes = [
        {"start": one.start, "end": one.end, "from": one.sentence_start, "to": one.sentence_start + len(one.sentence)}
        | ({"place": one.place, "link": one.link} if one.place else {})
        for one in cell.evidence
    ]
    fields = {"answer": cell.answer, "status": cell.status, "note": cell.note, "review": cell.review, "quotes": quotes}
    return fields | {"score": None if cell.score is None else round(cell.score, 3), "doubtful": cell.doubtful}


def write_page(table: Table, file: IO[str]) -> None:
    script = _asset("review.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    opening, _, closing = _asset("review.html").replace("SCRIPT_HASH", digest).partition("<!-- data and script -->")
    about = {
        "record": table.record,
        "empty": Corrections(columns=tuple(table.columns)).as_json(),
        "elsewhere": table.corrections.as_json()["cells"],
        "header": header(table),
        "paperHeaders": PAPER_HEADERS,
        "risky": CHANGED_BY_SPREADSHEETS.pattern,
    }
    file.write(f'{opening}<script id="data" type="application/json">{{"about":{_embedded(about)},"rows":[')
    for number, row in enumerate(table.rows):
        paper = row.paper
        fields = {
            "key": key_of(paper).model_dump(),
            "values": paper_values(row),
            "url": paper.url,
            "text": table.text_at(number),
            "checks": row_checks(row),
            "cells": list(map(_cell, row.cells.values())),
        }
        file.write("," * bool(number) + _embedded(fields) + "\n")
    file.write(f"]}}</script>\n<script>{script}</script>{closing}")
