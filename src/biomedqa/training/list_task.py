"""Training the list reader, and fitting its threshold."""

from collections.abc import Sequence

from ..modeling.answer_ranking import Candidates
from .factoid_task import FactoidTask

# The start-end head shares one passage's probability between its answers, so it needs the small ones.
THRESHOLDS = (0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7)


class ListTask(FactoidTask):
    metric = "list_f1"
    question_type = "list"
    exclusive = False

    def tuned_figures(self, dev: Sequence[Candidates | None]) -> dict[str, float]:
        # A threshold in the recipe is the user's choice.
        choices = [self.recipe.config["threshold"]] if "threshold" in self.recipe.config else THRESHOLDS
        # As in a submission, every question gets an answer.
        tried = {threshold: self.figures(dev, threshold=threshold, min_answers=1) for threshold in choices}
        self.model.config.threshold = max(tried, key=lambda threshold: (tried[threshold][self.metric], threshold))
        return tried[self.model.config.threshold]
