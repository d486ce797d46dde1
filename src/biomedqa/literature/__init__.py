"""Questions over a user's own literature export."""

from ..search.corpus import Filter
from .cells import Cell, Row
from .columns import Column
from .extraction import Extraction
from .literature import Literature
from .questions import Question, read_questions
from .reports import write_report
from .results import Answer, Evidence, Paper, Result
from .runs import Run

__all__ = [
    "Answer",
    "Cell",
    "Column",
    "Evidence",
    "Extraction",
    "Filter",
    "Literature",
    "Paper",
    "Question",
    "Result",
    "Row",
    "Run",
    "read_questions",
    "write_report",
]
