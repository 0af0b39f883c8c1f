# The Quacks of Quedlinburg: draw chips until the white ones pass 4. The mean distance.
from functools import cache

from icepool import Die


@cache
def distance(bag: tuple[tuple[int, bool], ...], white: int) -> Die:
    if white > 4:
        return Die([0])
    return Die([n + distance(bag[:at] + bag[at + 1 :], white + n * is_white) for at, (n, is_white) in enumerate(bag)])


BAG = ((1, True),) * 4 + ((2, True),) * 2 + ((3, True), (1, False), (1, False), (2, False), (4, False))
print(distance(BAG, 0).mean())
