# Five d6 with threes worth nothing, setting at least one aside each throw: the lowest mean total under best play.
from fractions import Fraction
from functools import cache

from icepool import Die


@cache
def cost(n: int) -> Fraction | int:
    if n == 0:
        return 0
    return (
        Die([1, 2, 0, 4, 5, 6])
        .pool(n)
        .expand()
        .map(lambda p: min(sum(p[:k]) + cost(n - k) for k in range(1, n + 1)), star=False)
        .mean()
    )


print(cost(5))
