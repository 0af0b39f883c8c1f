# King of Tokyo: keep the commonest number of six dice through three throws, and score its triple.
from icepool import Die, d6


def again(dice: tuple[int, ...]) -> Die:
    best = max([3, 2, 1], key=dice.count)
    kept = (best,) * dice.count(best)
    return d6.pool(6 - len(kept)).expand().map(lambda new: tuple(sorted(kept + new)), star=False)


last = d6.pool(6).expand().map(again, star=False, repeat=2)
print(last.map(lambda d: sum(f + d.count(f) - 3 for f in (1, 2, 3) if d.count(f) >= 3), star=False).mean())
