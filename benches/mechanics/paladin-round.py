# Four attacks with advantage at +9 against 18, greatsword rerolling 1 and 2, doubled dice on a 20, one 4d8 smite on the first hit: mean damage and the chance of 80.
from functools import cache

from icepool import Die, d6, d8, d20, tupleize

g = d6.reroll([1, 2], depth=1)
k = d20.highest(2).map(lambda r: 2 if r == 20 else int(r >= 9))
dmg = cache(lambda t, s: (2 * t) @ g + 5 + (4 * t * s) @ d8)


def step(total: int, s: int) -> Die:
    return k.map(lambda t: tupleize(total + dmg(t, s), 0) if t else (total, s))


r = Die([(0, 1)]).map(step, star=True, repeat=4).marginals[0]
print(r.mean())
print(r.probability(">=", 80))
