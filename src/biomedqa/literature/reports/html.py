"""One standalone HTML page. It runs no script and loads nothing."""

from collections.abc import Iterable
from pathlib import Path
from typing import IO

from jinja2 import Environment, StrictUndefined

from ..results import Result
from .sections import sections


def write_html(results: Iterable[Result], file: IO[str], source: str) -> None:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(Path(__file__).with_name("report.html").read_text(encoding="utf-8"))
    file.writelines(template.generate(sections=sections(results), source=source))
