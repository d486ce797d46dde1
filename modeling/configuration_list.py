"""Settings of the list reader."""

from .configuration_span import SpanReaderConfig


class ListReaderConfig(SpanReaderConfig):
    model_type = "list-reader"
    task = "list-qa"
    choices = {"method": ("bio", "io", "start-end", "combined")}

    # "combined" puts the BIO and start-end heads on one encoder.
    method: str = "combined"
    # The least score of a listed answer. Training fits it on the dev data.
    threshold: float = 0.1
    # Whether "List 3 ..." gives three answers, whatever their scores.
    count_rule: bool = True

    @property
    def tags(self) -> str:
        """The tag of each column of the tagging head; empty without that head."""
        return {"io": "OI", "start-end": ""}.get(self.method, "OIB")

    @property
    def has_span_head(self) -> bool:
        return self.method in ("start-end", "combined")
