# Five d6 and two rerolls, keeping whichever dice serve best: the chance of a run of five.
from fractions import Fraction
from functools import cache
from itertools import combinations

from icepool import Pool, d6


@cache
def keep(kept: tuple[int, ...], left: int) -> Fraction:
    return Pool(list(kept) + [d6] * (5 - len(kept))).expand().map(lambda h: value(h, left), star=False).mean()


@cache
def value(h: tuple[int, ...], left: int) -> Fraction | int:
    if h in ((1, 2, 3, 4, 5), (2, 3, 4, 5, 6)):
        return 1
    return max(keep(c, left - 1) for k in range(5) for c in combinations(h, k)) if left else 0


print(keep((), 2))
