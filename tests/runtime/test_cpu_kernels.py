import pytest
import torch

from biomedqa.runtime import cpu_kernels as kernels


@pytest.fixture(autouse=True)
def any_processor(monkeypatch):
    """The kernels run everywhere, though they are only faster with AVX-512."""
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")


def traced(call):
    """The call's result, and the names of the operators that torch ran for it."""
    with torch.no_grad(), torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        result = call()
    return result, {event.name for event in profile.events()}


def test_bf16_attention_runs_as_plain_products_and_gives_torchs_result():
    torch.manual_seed(0)
    query, mask = torch.randn(2, 4, 16, 8), (torch.arange(16) < torch.tensor([[16], [9]]))[:, None, None]

    def attend():
        return torch.nn.functional.scaled_dot_product_attention(query, query, query, attn_mask=mask, scale=0.2)

    expected, stock = traced(attend)
    with torch.autocast("cpu", torch.bfloat16), kernels.cpu_kernels(query.device):
        attended, ours = traced(attend)
    assert "aten::scaled_dot_product_attention" in stock - ours
    torch.testing.assert_close(attended.float(), expected, atol=0.03, rtol=0.02)
