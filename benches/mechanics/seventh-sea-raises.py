# Seven d10 grouped into as many sets worth ten or more as possible: the mean number of sets.
from functools import cache
from itertools import combinations

from icepool import d10


@cache
def raises(p: tuple[int, ...]) -> int:
    if sum(p) < 10:
        return 0
    best = 0
    for k in range(len(p)):
        for g in set(combinations(p[:-1], k)):
            t = p[-1] + sum(g)
            if t >= 10 and (k == 0 or t - g[0] < 10):
                r = list(p[:-1])
                for x in g:
                    r.remove(x)
                best = max(best, 1 + raises(tuple(r)))
    return best


print(d10.pool(7).expand().map(raises, star=False).mean())
