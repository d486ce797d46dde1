"""Results grouped by question, as the terminal and the HTML page show them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ...data.library import count
from ..results import STATED, Evidence, Result


@dataclass
class Section:
    first: Result
    found: list[Result]
    silent: list[Result]

    @classmethod
    def of(cls, result: Result) -> "Section":
        return cls(result, [result], []) if result.found else cls(result, [], [result])

    @property
    def type_label(self) -> str:
        name = self.first.type.replace("yesno", "yes/no")
        return f"{name} (inferred)" if self.first.type_inferred else name

    @property
    def coverage(self) -> str:
        if self.first.paper is None:
            return self.first.coverage
        results = self.found + self.silent
        origin = f" It went to the trained field {self.first.field}." if self.first.field else ""
        return f"An answer in {len(self.found):,} of {count(len(results), 'paper')}.{origin}"

    @property
    def related(self) -> list[Evidence]:
        return [evidence for result in self.found + self.silent for evidence in result.related]

    @property
    def sides(self) -> str:
        """For a yes/no question, the verdict and how many papers are on each side."""
        if self.first.type != "yesno" or not self.found:
            return ""
        answers = [answer for result in self.found for answer in result.answers]
        votes = Counter("retracted" if paper.retracted else one.answer for one in answers for paper in one.papers)
        stated = sum(number for side, number in votes.items() if side.endswith(STATED))
        parts = [f"{count(votes['yes'], 'paper')} for", f"{votes['no']:,} against"]
        parts += [
            f"{number:,} {what}"
            for what, number in {
                "with no difference": votes["no difference"],
                "with only a statement from background or a review": stated,
                "on the topic with no finding": len(self.related),
                "retracted and not counted": votes["retracted"],
            }.items()
            if number
        ]
        verdict = "" if self.first.paper else f"{self.first.verdict.capitalize()}: "
        return f"{verdict}{', '.join(parts)}."

    @property
    def wording(self) -> str:
        """The other names that were matched, and the near spellings that were not."""
        matched: dict[str, dict[str, None]] = {}
        for result in self.found + self.silent:
            for asked, used in result.matched.items():
                matched.setdefault(asked, {}).update(dict.fromkeys(used))
        notes = [f'"{asked}" was matched as {", ".join(used)}.' for asked, used in matched.items()]
        notes += [f'No paper has "{word}": did you mean "{near}"?' for word, near in self.first.suggestions.items()]
        return " ".join(notes)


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
