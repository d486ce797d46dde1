"""Results grouped by question, as the terminal and the HTML page show them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..data.library import count
from .results import Result


@dataclass
class Section:
    first: Result
    found: list[Result]
    silent: list[Result]

    @property
    def type_label(self) -> str:
        name = self.first.type.replace("yesno", "yes/no")
        return f"{name} (inferred)" if self.first.type_inferred else name

    @property
    def coverage(self) -> str:
        if self.first.paper is None:
            return self.first.coverage
        results = self.found + self.silent
        read = sum(result.papers_read for result in results)
        how_many = "all of them" if read == len(results) else f"{read:,}; the others lack the question's key words"
        return f"An answer in {len(self.found):,} of {count(len(results), 'paper')}. Read {how_many}."

    @property
    def sides(self) -> str:
        """For a yes/no question, how many papers are on each side."""
        if self.first.type != "yesno" or not self.found:
            return ""
        answers = [answer for result in self.found for answer in result.answers]
        votes = Counter("retracted" if paper.retracted else one.answer for one in answers for paper in one.papers)
        left_out = f", not counting {votes['retracted']:,} retracted" if votes["retracted"] else ""
        return f"{count(votes['yes'], 'paper')} for, {votes['no']:,} against{left_out}."


def sections(results: Iterable[Result]) -> Iterator[Section]:
    """Each question's results, given out as soon as they are complete."""
    section = None
    for result in results:
        if section and section.first.question != result.question:
            yield section
            section = None
        section = section or Section(result, [], [])
        (section.found if result.found else section.silent).append(result)
        if result.paper is None or len(section.found) + len(section.silent) == result.papers_total:
            yield section
            section = None
    if section:
        yield section
