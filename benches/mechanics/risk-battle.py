# Thirty armies attack thirty, three dice against two with ties to the defender: the attacker's chance.
from fractions import Fraction
from functools import cache

from icepool import d6, map


@cache
def clash(a: int, b: int) -> list[tuple[int, Fraction]]:  # the chance of each number of pairs that the attacker wins
    won = map(
        lambda x, y: sum(p > q for p, q in zip(x[::-1], y[::-1])), d6.pool(a).expand(), d6.pool(b).expand(), star=False
    )
    return list(zip(won.outcomes(), won.probabilities()))


@cache
def conquer(a: int, b: int) -> Fraction | int:
    if not (a and b):
        return int(b == 0)
    return sum(p * conquer(a - min(a, b, 2) + won, b - won) for won, p in clash(min(a, 3), min(b, 2)))


print(conquer(30, 30))
