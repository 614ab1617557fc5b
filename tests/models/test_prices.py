import pytest

from refiner.models.prices import dollars


@pytest.mark.slow
@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://api.openai.com/v1", "gpt-4o-mini"),
        ("https://generativelanguage.googleapis.com/v1beta/openai", "gemini-2.5-pro"),  # Dearer for a long prompt.
        ("https://api.perplexity.ai", "sonar"),  # With a fee for each request.
    ],
)
def test_a_remembered_rate_gives_the_list_price(url, name):
    from genai_prices import Usage, calc_price

    for prompt, reply in ((0, 0), (70, 300), (9_999, 1), (200_000, 50), (200_001, 50)):
        listed = calc_price(Usage(input_tokens=prompt, output_tokens=reply), name, provider_api_url=url).total_price
        assert dollars(name, prompt, reply, url) == pytest.approx(float(listed))
