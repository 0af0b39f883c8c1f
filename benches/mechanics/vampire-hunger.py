# Seven plain and three hunger d10, sixes succeed and pairs of tens add two: the chance of five successes with a hunger ten in a critical.
from icepool import Die, Vector, d10


def f(h: int) -> Die:
    return d10.map(lambda x: Vector((int(x >= 6), int(x == 10), h * (x == 10))))


print(
    (7 @ f(0) + 3 @ f(1)).map(lambda s, t, h: s + 2 * (t // 2) >= 5 and t >= 2 and h > 0, star=True).probability(True)
)
