# Five players roll six scores each (4d6 drop lowest): the chance that somebody's best is below somebody else's worst.
from icepool import d6, reduce

ends = d6.highest(4, 3).pool(6)[[1, 0, 0, 0, 0, 1]].expand()
APART = (99, 0)


def overlap(
    shared: tuple[int, int], player: tuple[int, int]
) -> tuple[int, int]:  # the scores that lie within every player's range so far
    (low, high), (worst, best) = shared, player
    return APART if worst > high or best < low else (max(low, worst), min(high, best))


print(reduce(overlap, [ends] * 5).probability(APART))
