"""Read SQuAD JSON (1.1 and 2.0) as questions with one passage each."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from biomedqa.data.bioasq import BioASQQuestion, Paths, parse_question, question_items, read_json_sources
from biomedqa.data.flat_rows import holds_question_rows
from biomedqa.data.question_rows import read_question_rows


def read_questions(paths: Paths, kind: str = "factoid") -> list[BioASQQuestion]:
    """Read any mix of BioASQ files, SQuAD files and flat rows. A question that states no type gets `kind`."""
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    flat = [path for path in given if os.path.isfile(path) and holds_question_rows(path)]
    questions = [question for path in flat for question in read_question_rows(path, kind)]
    squad_type = "list" if kind == "list" else "factoid"
    for source, content in read_json_sources(path for path in given if path not in flat):
        items = items_of(content, source, squad_type)
        parsed = [parse_question(item, source, index) for index, item in enumerate(items)]
        if is_squad(content):
            parsed = list(map(_with_marks, parsed, items))
            parsed = _join_lists(parsed) if squad_type == "list" else parsed
        questions += parsed
    return questions


def is_squad(content: Any) -> bool:
    if not isinstance(content, dict) or "questions" in content or not isinstance(content.get("data"), list):
        return False
    return all(isinstance(article, dict) and "paragraphs" in article for article in content["data"][:1])


def items_of(content: Any, source: str, squad_type: str = "factoid") -> list[Any]:
    """The unparsed questions of a file of either format, in BioASQ's layout. Ids are kept exactly as they are."""
    if not is_squad(content):
        return question_items(content, source)
    try:
        return list(_squad_items(content, squad_type))
    except (KeyError, TypeError, AttributeError, ValueError, OverflowError) as error:
        raise ValueError(
            f"{source} is not valid SQuAD JSON: expected data > paragraphs > context and qas > answers > text "
            f"({type(error).__name__}: {error})."
        ) from None


def _squad_items(content: dict[str, Any], kind: str) -> Iterator[dict[str, Any]]:
    for article in content["data"]:
        for paragraph in article["paragraphs"]:
            for qa in paragraph["qas"]:
                answers = [] if qa.get("is_impossible") else qa.get("answers") or []
                yield {
                    "id": qa.get("id"),
                    "type": kind,
                    "body": qa.get("question"),
                    "snippets": [paragraph["context"]],
                    "exact_answer": list(dict.fromkeys(answer["text"] for answer in answers)),
                    "marked": [(str(answer["text"]), int(answer.get("answer_start") or 0)) for answer in answers],
                    "impossible": bool(qa.get("is_impossible")),
                }


def _with_marks(question: BioASQQuestion, item: dict[str, Any]) -> BioASQQuestion:
    snippets = tuple(replace(snippet, marked=tuple(item["marked"])) for snippet in question.snippets)
    return replace(question, snippets=snippets, exact_answer=[] if item["impossible"] else question.exact_answer)


def _join_lists(questions: list[BioASQQuestion]) -> list[BioASQQuestion]:
    """SQuAD-style list data repeats a question and its passage for each answer. Apart, each would deny the others."""
    joined: dict[tuple[str, ...], BioASQQuestion] = {}
    for question in questions:
        key = (question.body, *question.passages)
        first = joined.setdefault(key, question)
        if first is not question and question.snippets and isinstance(question.exact_answer, list):
            known = first.exact_answer if isinstance(first.exact_answer, list) else []
            snippet = replace(first.snippets[0], marked=first.snippets[0].marked + question.snippets[0].marked)
            entries = known + [entry for entry in question.exact_answer if entry not in known]
            joined[key] = replace(first, snippets=(snippet,), exact_answer=entries)
    return list(joined.values())
