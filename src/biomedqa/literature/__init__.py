"""Questions over a user's own literature export."""

from .literature import Literature
from .questions import Question, read_questions
from .reports import write_report
from .results import Answer, Evidence, Paper, Result
from .runs import Run

__all__ = ["Answer", "Evidence", "Literature", "Paper", "Question", "Result", "Run", "read_questions", "write_report"]
