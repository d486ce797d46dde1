"""Settings of the weighted ensemble, which holds its two members' configs."""

from typing import Any

from .configuration_aoa import AoAReaderConfig
from .configuration_base import ReaderConfig
from .configuration_scibert_max import SciBertMaxConfig

_MEMBERS = {config.model_type: config for config in (AoAReaderConfig, SciBertMaxConfig)}


class WeightedEnsembleConfig(ReaderConfig):
    model_type = "weighted-ensemble"
    task = "cloze-qa"
    sub_configs = {"first_config": AoAReaderConfig, "second_config": SciBertMaxConfig}

    first_config: Any = None
    second_config: Any = None
    mlp_size: int = 64
    temperature: float = 1.0

    def __post_init__(self, **kwargs: Any) -> None:
        for name, default in self.sub_configs.items():
            member = getattr(self, name) or default()
            saved = member if isinstance(member, dict) else member.to_dict()
            if saved["model_type"] not in _MEMBERS:
                raise ValueError(f"An ensemble's members are {' or '.join(_MEMBERS)}, not {saved['model_type']}.")
            setattr(self, name, _MEMBERS[saved["model_type"]](**saved))
        super().__post_init__(**kwargs)

    @property
    def entity_mode(self) -> str:
        return " + ".join(dict.fromkeys((self.first_config.entity_mode, self.second_config.entity_mode)))
