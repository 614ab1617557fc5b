"""The search that the settings ask for, once it is known that the generator and the critic can serve it."""

import logging

from refiner.critics.basic import Chain, Checks, FunctionCritic
from refiner.critics.calibrated import CalibratedCritic
from refiner.critics.pooling import Pooling
from refiner.models.connection import LIMITS
from refiner.search import FollowUp, Search
from refiner.search.adaptive import Adaptive
from refiner.search.beam import Beam
from refiner.search.escalate import Escalate
from refiner.search.restart import Restart
from refiner.search.revise import Revise
from refiner.search.vote import Vote
from refiner.settings import Settings
from refiner.types import Critic, Generator, InputError, Sampler, Traits

log = logging.getLogger("refiner")


def make_search(
    settings: Settings,
    generator: Generator | None,
    critic: Critic | None,
    stronger: Generator | None = None,
    fitted: Pooling | None = None,
) -> Search:
    if (settings.samples > 1 or settings.revise == "resample") and not isinstance(generator, Sampler | None):
        raise InputError(f"{type(generator).__name__} can't draw several samples: it has no `sample` method")
    if (settings.beam or settings.revise == "restart") and not Traits.of(generator).continues:
        flag = "--beam" if settings.beam else "--revise restart"
        raise InputError(f"{flag} needs a frozen model to go on from a step: give --generator MODEL")
    sampling, follow_up = _sampling(settings, critic, fitted is not None), _follow_up(settings, critic, stronger)
    return Search(sampling, follow_up, fitted or Pooling(), settings.unsure_above)


def _sampling(settings: Settings, critic: Critic | None, planned: bool) -> Vote:
    samples, select = settings.samples, settings.select
    if select == "critic" and critic is None:
        raise InputError("--select critic needs a critic, such as builtin")
    if settings.beam:
        if not isinstance(critic, CalibratedCritic):
            raise InputError("--beam needs a critic that scores steps, such as builtin or prm:MODEL")
        if samples > 1:
            raise InputError("--beam draws its own samples: leave out --samples")
        if limit := min((settings.params or {}).keys() & LIMITS, default=None):
            raise InputError(f"--beam limits each request itself: give --max-tokens, and not --param {limit}")
        return Beam(1, select or "weighted", settings.beam, settings.max_tokens)
    if samples == 1 and (settings.adaptive or select not in (None, "vote")):
        log.warning("%s has no effect with one sample: give --samples N", "adaptive" if settings.adaptive else "select")
    select = select or ("weighted" if settings.adaptive or _costs_nothing(critic) else "vote")
    if settings.adaptive and samples > 1:
        stop_at = settings.threshold if settings.stop_at is None and not planned else settings.stop_at
        return Adaptive(samples, select, stop_at, settings.stop_rise, settings.lead)
    return Vote(samples, select)


def _follow_up(settings: Settings, critic: Critic | None, stronger: Generator | None) -> FollowUp:
    if settings.beam:
        if stronger or settings.revise != "auto" or not settings.turns:
            raise InputError("--beam is what follows a rejection: leave out --escalate, --revise and --turns 0")
        return Revise("resample")
    if stronger is None:
        return Restart() if settings.revise == "restart" else Revise(settings.revise)
    if settings.revise == "restart":
        raise InputError("--escalate and --revise restart both say what follows a rejection: leave out one")
    if critic is None and settings.samples == 1:
        raise InputError("--escalate needs a critic, such as builtin, or --samples that may disagree")
    if settings.turns == 0:
        log.warning("escalate has no effect with 0 turns")
    return Escalate(stronger, settings.threshold)


def _costs_nothing(critic: Critic | None) -> bool:
    """Whether every sample can be reviewed unasked. A scorer that is paid for was named in order to score."""
    if isinstance(critic, Chain):
        return all(map(_costs_nothing, critic.critics))
    return isinstance(critic, CalibratedCritic | Checks | FunctionCritic)
