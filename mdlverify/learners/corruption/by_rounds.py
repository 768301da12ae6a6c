"""Playing a learner's blocks one round at a time, which gives its runs the same law."""

from __future__ import annotations

from typing import Any, cast

import numpy as np

from mdlverify.oracles.stream import Block, Query, Stream


class _ByRounds:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def block(self, rounds: int, query: Query = True) -> Block:
        stream = self._stream
        seen, asked, plus = np.zeros((3, stream.hypotheses.matrix.shape[1]), dtype=np.int64)
        chances = np.broadcast_to(np.asarray(query), seen.shape).tolist()
        for _ in range(rounds):
            x = stream.draw()
            seen[x] += 1
            if stream.rng.random() < chances[x]:
                asked[x] += 1
                plus[x] += stream.label() > 0
        return Block(seen, asked, plus)


def by_rounds(stream: Stream) -> Stream:
    """The same stream, whose `block` is made of calls to `draw` and `label`."""
    return cast(Stream, _ByRounds(stream))
