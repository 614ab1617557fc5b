import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from refiner import Refiner
from refiner.records.traces import dump_feedback
from refiner.serve.batching import Batcher
from tests.serving import PENS, RIGHT, WRONG, ask


def score(client, **body):
    return client.post("/score", cast_to=object, body=body)


def test_the_critic_alone_is_served(serve):
    client = serve(generator=None)
    expected = dump_feedback(Refiner(task="gsm8k", critic="checks").score(PENS, WRONG))
    assert score(client, question=PENS, draft=WRONG) == expected | {"feedback": expected}
    assert (expected["verdict"], score(client, question=PENS, draft=RIGHT)["verdict"]) == ("revise", "accept")
    with pytest.raises(openai.BadRequestError, match="--generator"):
        ask(client)


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({"question": PENS}, "400.*draft"),
        ({"question": PENS, "draft": 33}, "400.*draft"),
        ({"question": " ", "draft": RIGHT}, "400.*empty"),
        ({"question": PENS, "draft": "a" * 100_001}, "413.*100,000"),
    ],
)
def test_a_bad_request(serve, body, said):
    with pytest.raises(openai.APIStatusError, match=said):
        score(serve(), **body)


def test_concurrent_calls_get_their_own_scores_and_a_failure_costs_only_its_own(serve):
    client = serve(critic=lambda question, draft: 1 / int(draft))
    with ThreadPoolExecutor(16) as pool:
        failed, *others = [pool.submit(score, client, question=PENS, draft=str(n)) for n in range(40)]
    assert [one.result()["p_wrong"] for one in others] == [1 - 1 / n for n in range(1, 40)]
    assert "ZeroDivisionError" in failed.exception().message


def test_calls_that_come_during_a_batch_make_the_next():
    batches, begun, release = [], threading.Event(), threading.Event()

    def work(items):
        begun.set()
        release.wait(30)
        batches.append(items)
        return [item * 2 for item in items]

    async def calls():
        batcher = Batcher(work)
        first = asyncio.create_task(batcher(0))
        await asyncio.to_thread(begun.wait, 30)
        others = [asyncio.create_task(batcher(item)) for item in (1, 2, 3)]
        await asyncio.sleep(0)
        release.set()
        return await asyncio.gather(first, *others)

    assert (asyncio.run(calls()), batches) == ([0, 2, 4, 6], [[0], [1, 2, 3]])
