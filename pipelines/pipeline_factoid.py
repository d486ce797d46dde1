from .pipeline_base import ReaderPipeline


class FactoidPipeline(ReaderPipeline):
    task_name = "factoid-qa"
