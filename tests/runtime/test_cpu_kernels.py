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


@pytest.mark.parametrize("share", [0.1, 0.5])
def test_attention_drops_its_share_and_follows_the_seed(share):
    def weights(seed):
        torch.manual_seed(seed)
        flat, values = torch.zeros(1, 3, 255, 255), torch.eye(255).expand(1, 3, -1, -1)
        with kernels.cpu_kernels(flat.device):
            return 255 * torch.nn.functional.scaled_dot_product_attention(flat, flat, values, dropout_p=share)

    dropped, operators = traced(lambda: weights(0))
    assert "aten::bernoulli_" not in operators
    assert dropped.unique().tolist() == pytest.approx([0, 1 / (1 - share)])
    for part in range(4):
        assert (dropped.flatten()[part::4] == 0).float().mean().item() == pytest.approx(share, abs=0.01)
    assert dropped.equal(weights(0)) and not dropped.equal(weights(1))
