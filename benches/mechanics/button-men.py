# Button Men: the chance that some of five mixed dice add up to an opposing d20.
from icepool import Pool, d, d20


def share(dice: tuple[int, ...]) -> object:
    totals = {0}
    for x in dice:
        totals |= {total + x for total in totals}
    return d20.is_in(totals)


print(Pool([d(n) for n in (4, 6, 8, 10, 12)]).expand().map(share, star=False).probability(True))
