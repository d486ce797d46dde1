from .configuration_base import ReaderConfig


class MentionReaderConfig(ReaderConfig):
    model_type = "mention-reader"
    task = "cloze-qa"
