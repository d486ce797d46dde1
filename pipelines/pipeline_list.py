from .pipeline_base import ReaderPipeline


class ListPipeline(ReaderPipeline):
    task_name = "list-qa"
