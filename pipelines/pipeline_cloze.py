"""pipeline("cloze-qa"): fill a question's blank with one of the given candidates."""

from .pipeline_base import ReaderPipeline


class ClozePipeline(ReaderPipeline):
    """Takes `context`, `question` and `candidates`, or a BioMRC row's `abstract`, `title` and `entities_list`.

    Gives `answer`, `score`, `start`, `end`, and the same for every candidate in `ranking`. Scores sum to 1.
    """

    task_name = "cloze-qa"
    field_names = ("context", "question", "candidates", "abstract", "title", "entities_list")
