# Two fighters with 60 and 75 hit points trade blows until one drops: the chance that the first wins.
from fractions import Fraction
from functools import cache

from icepool import Die, d, d20


def swing(b: int, ac: int, n: int, s: int, p: int) -> Die:
    return d20.map(lambda r: (2 * n) @ d(s) + p if r == 20 else n @ d(s) + p if r + b >= ac else 0)


A, B = swing(7, 14, 2, 6, 4), swing(6, 18, 2, 8, 4)
pa, pb = [{o: x.probability(o) for o in x} for x in (A, B)]


@cache
def win(h: int, o: int) -> Fraction:  # the hero is about to swing
    return (sum(p * (1 if x >= o else reply(h, o - x)) for x, p in pa.items() if x) + pa[0] * hurt(h, o)) / (
        1 - pa[0] * pb[0]
    )


@cache
def hurt(h: int, o: int) -> Fraction | int:
    return sum(p * win(h - x, o) for x, p in pb.items() if 0 < x < h)


@cache
def reply(h: int, o: int) -> Fraction:
    return hurt(h, o) + pb[0] * win(h, o)


print(win(60, 75))
