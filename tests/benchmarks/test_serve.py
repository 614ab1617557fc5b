"""That the benchmark counts what it says. No test here depends on how fast anything is."""

import re

import pytest

from benchmarks.serve import main


@pytest.mark.slow
def test_no_request_of_many_clients_is_lost_or_mixed_up(capsys):
    main(["--requests", "200"])
    said = capsys.readouterr().out
    score, chat, relayed = re.findall(r" ms \| (\d+) \| (\d+) \| (\d+) \|", said)
    assert (20 < int(chat[0]) < 60, chat[1:], score) == (True, ("0", "0"), ("0", "0", "0"))
    assert relayed == ("0", "0", "0")
    assert "240 traces were kept, of 240" in said
