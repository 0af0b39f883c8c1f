# Attacks at +7 against 16 for 2d6+4 until 100 hit points are gone: the mean number of attacks, which is a fraction.
from fractions import Fraction
from functools import cache

from icepool import d6, d20

hit = (d20 + 7 >= 16).if_else(2 @ d6 + 4, 0)


@cache
def mean(hp: int) -> Fraction | int:
    return 0 if hp <= 0 else (1 + sum(hit.probability(x) * mean(hp - x) for x in hit if x)) / (1 - hit.probability(0))


print(mean(100))
