"""The yesno-qa pipeline."""

from .pipeline_base import ReaderPipeline


class YesNoPipeline(ReaderPipeline):
    """Answers yes or no from one or more passages.

    `pipe(question=..., context=[...])` gives `{"answer", "score", "evidence"}`. `evidence` has one entry a passage,
    strongest first: `{"passage", "start", "end"}` of its deciding sentence, its own `answer` ("yes", "no" or
    "neither"), its `relevance` to the question, and a `score` for how strongly it takes a side.
    """

    task_name = "yesno-qa"
