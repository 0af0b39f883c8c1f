# Opposed d20 bursts, three at 12 or under against two at 10 or under, exact rolls critical: the mean hits that the first side keeps.
from icepool import Die, d20


def f(t: int) -> Die:
    return d20.map(lambda x: 99 if x == t else x if x < t else 0)


print(f(10).highest(2).map(lambda m: 3 @ (f(12) > m)).mean())
