"""A small model that judges whether a sentence answers a question, which matching words cannot tell."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from ..hub.adapters import apply_update
from ..modeling.checkpoint_files import find_config, load_errors, quiet_transformers
from ..modeling.encoders import padded_groups
from ..modeling.windows import Windower, pack
from ..runtime.cpu_kernels import cpu_kernels

DEFAULT_MODEL = "cross-encoder/ms-marco-MiniLM-L12-v2"
_DEFAULT_REVISION = "7b0235231ca2674cb8ca8f022859a6eba2b1c968"  # the one that the update was fitted on
# A low-rank update of the default model, for biomedical questions.
UPDATE = Path(__file__).with_name("relevance.safetensors")


class CrossEncoder:
    def __init__(self, name: str = DEFAULT_MODEL, device: str | None = None, updated: bool = True) -> None:
        revision = _DEFAULT_REVISION if name == DEFAULT_MODEL else None
        find_config(name, revision=revision)
        with quiet_transformers(), load_errors(name):
            model, report = AutoModelForSequenceClassification.from_pretrained(
                name, revision=revision, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
            )
            self.tokenizer = AutoTokenizer.from_pretrained(name, revision=revision, trust_remote_code=False)
        if report["missing_keys"] or model.config.num_labels != 1:
            raise ValueError(f"{name} is not a trained cross-encoder with one score, as {DEFAULT_MODEL} is.")
        if updated and name == DEFAULT_MODEL:
            apply_update(model.state_dict(), load_file(UPDATE))
        self.model = model.to(device or torch.accelerator.current_accelerator(check_available=True) or "cpu").eval()
        self.windower = Windower(self.tokenizer, min(256, model.config.max_position_embeddings - 2), overlap=32)

    def __call__(self, question: str, sentences: Sequence[str]) -> list[float]:
        """A logit for each sentence: that of its best window."""
        asked, *tokens = self.windower.tokenize([question, *sentences])
        windows = [self.windower.split(asked.ids, sentence.ids) for sentence in tokens]
        packed = pack([window for group in windows for window in group])
        logits = torch.empty(len(packed["window_lengths"]))
        with torch.no_grad(), cpu_kernels(self.model.device):
            on_device = {name: tensor.to(self.model.device) for name, tensor in packed.items()}
            for group, _, inputs in padded_groups(self.model, **on_device):
                logits[group] = self.model(**inputs).logits[:, 0].float().cpu()
        return [float(group.max()) for group in logits.split([len(group) for group in windows])]
