"""The order in which keys get a model's slots. No clock decides anything here."""

import asyncio
import random
from functools import wraps

import pytest

from voicehub_server import GatewayError
from voicehub_server.keys.slots import Slots, Turn


def run(test):
    return wraps(test)(lambda **fixtures: asyncio.run(test(**fixtures)))


async def settle():
    for _ in range(5):
        await asyncio.sleep(0)


class Requests:
    """Each is named for its key and a number, and holds its slot until it is told to end."""

    def __init__(self, slots, **own):
        self.slots, self.own, self.order, self.tasks = slots, own, [], {}

    async def start(self, names, pieces=0):
        for name in names.split():
            self.tasks[name] = asyncio.create_task(self._speak(name, pieces))
            await settle()

    async def _speak(self, name, pieces):
        async with (turn := Turn(self.own.get(name[0]), self.slots, key=name[0])):
            for _ in range(pieces):
                async with turn:
                    self.order.append(name)
                    await settle()
            if not pieces:
                self.order.append(name)
                await asyncio.Future()

    async def end(self, names):
        for name in names.split():
            self.tasks[name].cancel()
            await settle()
        return " ".join(self.order)


@run
async def test_a_key_that_arrives_behind_a_flood_is_next_and_keys_then_take_turns():
    requests = Requests(Slots(1, 8, 60))
    await requests.start("a1 a2 a3 a4 b1 b2 c1")
    assert await requests.end("a1 b1 c1 a2 b2 a3") == "a1 b1 c1 a2 b2 a3 a4"


@run
async def test_a_free_slot_goes_to_the_key_that_holds_the_fewest():
    requests = Requests(Slots(4, 8, 60))
    await requests.start("a1 a2 a3 a4 a5 b1 b2 b3")
    assert await requests.end("a1 a2 a3") == "a1 a2 a3 a4 b1 b2 a5"


@pytest.mark.parametrize("queue", [0, 1])
@run
async def test_one_keys_full_queue_refuses_only_that_key(queue):
    requests = Requests(Slots(1, queue, 60))
    await requests.start("a1 a2 a3 b1 b2")
    refused = {name: task.exception() for name, task in requests.tasks.items() if task.done()}
    assert list(refused) == ["a2", "a3", "b2"][queue:]
    assert {error.status for error in refused.values()} == {429}
    assert await requests.end("a1") == "a1 b1"


@run
async def test_a_request_over_its_keys_concurrency_waits_without_a_slot_of_the_model():
    requests = Requests(Slots(3, 8, 60), a=Slots(1, 1, 60, of="The key a"))
    await requests.start("a1 a2 a3 b1 b2")
    with pytest.raises(GatewayError, match="The key a is busy"):
        requests.tasks["a3"].result()
    assert await requests.end("a1") == "a1 b1 b2 a2"


@run
async def test_a_long_text_gives_way_between_pieces_to_another_key_but_not_to_its_own():
    requests = Requests(Slots(1, 8, 60))
    await requests.start("a1", pieces=8)
    await requests.start("a2 b1", pieces=1)
    await asyncio.gather(*requests.tasks.values())
    assert requests.order.index("b1") <= 4
    assert [name for name in requests.order if name != "b1"] == [*["a1"] * 8, "a2"]


@pytest.mark.parametrize("seed", range(20))
@run
async def test_no_slot_is_lost_or_doubled_whenever_callers_hang_up(seed):
    chance, model, own = random.Random(seed), Slots(2, 3, 60), Slots(1, 3, 60)
    requests = Requests(model, a=own)
    for number in range(100):
        name = f"{chance.choice('abc')}{number}"
        requests.tasks[name] = asyncio.create_task(requests._speak(name, chance.randint(1, 4)))
        for _ in range(chance.randrange(12)):
            await asyncio.sleep(0)
            if chance.random() < 0.1:
                chance.choice([*requests.tasks.values()][-8:]).cancel()
            assert model.active == 2 or (model.active < 2 and not model.queued)
    ends = await asyncio.gather(*requests.tasks.values(), return_exceptions=True)
    assert {type(end) for end in ends} <= {type(None), GatewayError, asyncio.CancelledError}
    assert (model.active, model.queued, own.active, own.queued) == (0, 0, 0, 0)
