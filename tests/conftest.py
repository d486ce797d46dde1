import os
from pathlib import Path

import pytest
import tiny
import torch
from huggingface_hub import constants
from hypothesis import settings

settings.register_profile("quick", max_examples=60, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
# Tiny models run faster on one thread.
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    """Folders of tiny random encoders with real tokenizers, by family."""
    root = tmp_path_factory.mktemp("encoders")
    return {family: tiny.save_encoder(family, root / family) for family in tiny.FAMILIES}


@pytest.fixture(scope="session")
def bert(encoders):
    return encoders["bert"]


@pytest.fixture(params=tiny.FAMILIES)
def encoder(request, encoders):
    return encoders[request.param]


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("BIOMEDQA_DATA"):
        pytest.skip("BIOMEDQA_DATA is not set")
    return Path(os.environ["BIOMEDQA_DATA"])


@pytest.fixture(scope="session", autouse=True)
def own_receipts(tmp_path_factory):
    """Keeps the hashes of the tests' outputs out of the user's cache."""
    os.environ["HF_ASSETS_CACHE"] = constants.HF_ASSETS_CACHE = str(tmp_path_factory.mktemp("assets"))
