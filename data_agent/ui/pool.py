"""The conversations held in memory. All are saved, so an idle one can be let go and opened again."""

import gc
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from data_agent.agent.conversation import Conversation


@dataclass
class Pool:
    idle_seconds: float = 900
    most: int = 32
    most_bytes: int = 2_000_000_000
    _held: dict[Hashable, tuple[Conversation, float]] = field(default_factory=dict)  # least recent first
    _lock: threading.RLock = field(default_factory=threading.RLock)
    _has_let_go: bool = False

    def get(self, key: Hashable, reopen: Callable[[], Conversation]) -> Conversation:
        with self._lock:
            held = self._held.pop(key, None)
            conversation = held[0] if held else reopen()
            self._held[key] = conversation, time.monotonic()
            if not held:
                self.trim()
            return conversation

    def release(self, key: Hashable) -> Conversation | None:
        with self._lock:
            held = self._held.pop(key, None)
        return held[0] if held else None

    def trim(self) -> None:
        """Let go of the least recently used, but never of one that is working."""
        with self._lock:
            size = sum(conversation.nbytes for conversation, _ in self._held.values())
            latest = next(reversed(self._held), None)
            for key, (conversation, used) in list(self._held.items()):
                crowded = key != latest and (len(self._held) > self.most or size > self.most_bytes)
                if not conversation.busy and (crowded or time.monotonic() - used > self.idle_seconds):
                    size -= conversation.nbytes
                    del self._held[key]
                    self._has_let_go = True

    def trim_forever(self) -> None:
        while True:
            time.sleep(30)
            self.trim()
            # Tables refer to each other, and an idle server makes too few objects to set off a collection.
            if self._has_let_go:
                self._has_let_go = False
                gc.collect()
