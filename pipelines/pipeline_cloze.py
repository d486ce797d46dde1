from .pipeline_base import ReaderPipeline


class ClozePipeline(ReaderPipeline):
    task_name = "cloze-qa"
