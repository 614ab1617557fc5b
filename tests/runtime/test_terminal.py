import pytest

from refiner.runtime.terminal import plain


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[2Jgone", r"\x1b[2Jgone"),
        ("\x1b]0;title\x07", r"\x1b]0;title\x07"),
        ("\x9b31m", r"\x9b31m"),
        ("wrong\rright\x08", r"wrong\rright\x08"),
        ("12\u202e34", r"12\u202e34"),
        ("\ud83d", r"\ud83d"),
        ("one\r\ntwo", "one\ntwo"),
    ],
)
def test_hidden_characters_are_written_out(text, shown):
    assert plain(text) == shown


def test_ordinary_text_is_untouched():
    text = "=3 × 4\t<script>\nمرحبا 👩‍🔬 C:\\x"
    assert plain(text) == text
