import pytest
import torch

from biomedqa.runtime.cpu_kernels import _Kernels


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this torch has no oneDNN")
@torch.no_grad()
def test_cpu_kernels_give_torchs_results():
    torch.manual_seed(0)
    layer, states = torch.nn.Linear(256, 256), torch.randn(2, 64, 256)
    query, mask = torch.randn(2, 4, 16, 8), (torch.arange(16) < torch.tensor([[16], [9]]))[:, None, None]
    attend = torch.nn.functional.scaled_dot_product_attention
    with _Kernels():
        product = layer(states)
        with torch.autocast("cpu", torch.bfloat16):
            attended = attend(query, query, query, attn_mask=mask, scale=0.2)
    torch.testing.assert_close(product, layer(states))
    torch.testing.assert_close(
        attended.float(), attend(query, query, query, attn_mask=mask, scale=0.2), atol=0.03, rtol=0.02
    )
