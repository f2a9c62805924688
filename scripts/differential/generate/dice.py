"""Random choices, in the few shapes that the generator needs."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")


class Dice(Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def weighted(self, weights: Mapping[T, float]) -> T:
        return self.choices(list(weights), list(weights.values()))[0]

    def some(self, items: Sequence[T], least: int, most: int) -> list[T]:
        """Distinct items in random order, or as many as there are."""
        return self.sample(items, min(self.randint(least, most), len(items)))

    def maybe(self, probability: float, text: str) -> str:
        return text if self.chance(probability) else ""
