"""The list-qa pipeline."""

from .pipeline_factoid import FactoidPipeline


class ListPipeline(FactoidPipeline):
    """Gives `{"answers": [...]}`, laid out as factoid-qa's: every answer that scores at least `threshold`.

    The list may be empty, unless `min_answers` is set. A SQuAD checkpoint works as the start-end baseline.
    """

    task_name = "list-qa"
    option_names = ("top_k", "threshold", "min_answers")
    squad_config = {"model_type": "list-reader", "method": "start-end"}
