import pytest
import torch
from transformers import TopPLogitsWarper

from refiner.models.search import sample_nucleus


@pytest.mark.parametrize("top_p", [0.01, 0.5, 0.9, 1.0])
@pytest.mark.parametrize("spread", [0.1, 3.0])
def test_nucleus_samples_have_the_distribution_that_transformers_gives(top_p, spread):
    torch.manual_seed(0)
    scores, draws = spread * torch.randn(3, 30), 20_000
    scores[0, :10] = -torch.inf
    expected = TopPLogitsWarper(top_p)(None, scores).softmax(-1)
    places = sample_nucleus(scores.repeat_interleave(draws, 0), top_p).view(3, draws)
    shares = torch.stack([row.bincount(minlength=30) for row in places]) / draws
    assert not shares[expected == 0].any()
    assert torch.allclose(shares, expected, atol=0.015)
