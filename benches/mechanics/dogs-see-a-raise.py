# Dogs in the Vineyard: the mean number of dice, highest first, that it takes to see the best two of 5d8.
import icepool
from icepool import Pool, d6, d8, d10


def used(bid: int, mine: tuple[int, ...]) -> int:
    return next((n for n in range(1, 7) if sum(mine[-n:]) >= bid), 7)


print(icepool.map(used, d8.highest(5, 2), Pool([d6] * 4 + [d10] * 3).expand(), star=False).mean())
