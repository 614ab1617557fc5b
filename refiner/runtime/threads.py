"""Parts that several threads share."""

import threading
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

Part = TypeVar("Part")


def one_call_at_a_time(part: Part, *methods: str) -> Part:
    """Make threads take turns at these methods: a model in this process has one tokenizer and one set of caches."""
    lock = threading.RLock()

    def locked(method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def call(*args: Any, **kwargs: Any) -> Any:
            with lock:
                return method(*args, **kwargs)

        return call

    for name in methods:
        setattr(part, name, locked(getattr(part, name)))
    return part
