from .pipeline_base import ReaderPipeline


class IdealAnswerPipeline(ReaderPipeline):
    task_name = "ideal-answer"
