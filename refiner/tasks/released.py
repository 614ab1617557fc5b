"""The first release had the parts' methods on `Task` itself. A task may still call them there, or override them."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from refiner.tasks.parts import Augmentation, Notation, Part, Repair

_RENAMED = {"follows": "obeys", "repairs": "mendings"}
_HOOKS: dict[type[Part], dict[str, Callable[..., Any]]] = defaultdict(dict)


def _hook(kind: type[Part], method: str) -> Callable[..., Any]:
    """It calls the method on the part's class: on the part itself, an override's `super()` would meet that override."""

    def hook(task: Any, *arguments: Any, **named: Any) -> Any:
        part = kind.of(task)
        named = {"candidate" if name == "rival" else name: value for name, value in named.items()}
        return getattr(type(part), method)(part, *arguments, **named)

    _HOOKS[kind][method] = hook
    return hook


class ReleasedHooks:
    source = _hook(Notation, "source")
    encode = _hook(Notation, "encode")
    decode = _hook(Notation, "decode")
    evidence = _hook(Notation, "evidence")
    repeats = _hook(Repair, "repeats")
    contrast = _hook(Repair, "contrast")
    obeys = _hook(Repair, "follows")
    mendings = _hook(Repair, "repairs")
    family = _hook(Augmentation, "family")
    vary = _hook(Augmentation, "vary")
    rephrase = _hook(Augmentation, "rephrase")
    reflect = _hook(Augmentation, "reflect")

    def _overridden_hooks(self, kind: type[Part]) -> dict[str, Callable[..., Any]]:
        """This task's own hooks, by the name of the part's method that each replaces."""
        hooks = _HOOKS.get(kind, {})
        mine = {method: getattr(self, _RENAMED.get(method, method)) for method in hooks}
        return {method: own for method, own in mine.items() if getattr(own, "__func__", None) is not hooks[method]}
