"""Which of one recording's chunks are done, and which are still wanted."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from frothscope.batch._chunks import UNREAD, Chunk, ChunkPlan, ChunkResult


class Stitcher:
    """Joins outcomes into one pass. If a join fails, the rest is read without cuts."""

    def __init__(self, whole: Chunk, earlier: Iterable[ChunkResult]) -> None:
        self._outcomes = {outcome.first: outcome for outcome in earlier}
        # A resumed recording is cut where it was before, whatever the cores are now.
        cores = next((outcome.cores for outcome in self._outcomes.values()), whole.cores)
        self.whole = replace(whole, cores=cores)
        #: The outcomes from the start on whose joins hold.
        self.chain: list[ChunkResult] = []
        self.is_done = False
        self._planned: dict[int, Chunk] = {}
        self._wanted: Iterator[Chunk] = iter([self.whole])
        self._extend()

    def next_chunk(self) -> Chunk | None:
        """Hand out a chunk that is wanted, once."""
        return None if self.is_done else next(self._wanted, None)

    @property
    def share_done(self) -> float:
        return len(self._outcomes) / max(len(self._planned), len(self._outcomes) + 1)

    def add(self, result: ChunkResult | ChunkPlan) -> None:
        """Take what a chunk brought."""
        if isinstance(result, ChunkPlan):
            for entry, after in pairwise([None, *result.entries, None]):
                chunk = replace(
                    self.whole, facts=result.facts, entry=entry, stop=after.index if after else None
                )
                self._planned[chunk.first] = chunk
            spans = {(chunk.first, chunk.stop) for chunk in self._planned.values()}
            self._outcomes = {k: o for k, o in self._outcomes.items() if (k, o.stop) in spans}
            self.chain.clear()
            self._wanted = (p for p in self._planned.values() if p.first not in self._outcomes)
        else:
            self._outcomes[result.first] = result
            if result.first == 0 and result.stop is None:  # it was not cut after all
                self.chain.clear()
        self._extend()

    def _extend(self) -> None:
        while not self.is_done:
            last = self.chain[-1] if self.chain else None
            outcome = self._outcomes.get(last.stop or 0 if last else 0)
            if outcome is None:
                return
            if last and outcome.head not in (last.tail, UNREAD):
                if self._planned:
                    del self._outcomes[self.chain.pop().first]
                    self._wanted = iter([replace(self._planned[last.first], stop=None)])
                return
            self.chain.append(outcome)
            self.is_done = outcome.tail is None
