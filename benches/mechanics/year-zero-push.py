# Five base, four skill and two gear d6, pushed when no six shows, ones on base and gear locked: the chance of success and the mean harm.
from icepool import Vector, d, d6


def tally(x: int, base: bool) -> Vector:
    return Vector((int(x == 6), int(base and x == 1)))


low = d(5).map(lambda x: 1 if x == 1 else d6)
push = (
    5 @ low.map(lambda x: tally(x, True))
    + 4 @ d6.map(lambda x: tally(x, False))
    + 2 @ low.map(lambda x: tally(x, False))
)
r = (11 @ (d6 == 6)).map(lambda n: Vector((1, 0)) if n else push)
print(r.marginals[0].probability(">", 0))
print(r.marginals[1].mean())
