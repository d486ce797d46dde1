from .pipeline_base import ReaderPipeline


class YesNoPipeline(ReaderPipeline):
    task_name = "yesno-qa"
