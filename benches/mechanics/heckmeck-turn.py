# Heckmeck: with eight dice, always set aside the highest new face, three times. The mean total.
from fractions import Fraction
from functools import cache

from icepool import d6


@cache
def mean(taken: frozenset[int], left: int, total: int) -> Fraction:
    if len(taken) == 3:
        return Fraction(total)
    if left == 0:
        return Fraction(0)
    best = d6.map(lambda x: 0 if x in taken else x).pool(left).highest_outcome_and_count()
    return sum(
        (best.probability((f, n)) * mean(taken | {f}, left - n, total + min(f, 5) * n) for f, n in best if f),
        Fraction(0),
    )


print(mean(frozenset(), 8, 0))
