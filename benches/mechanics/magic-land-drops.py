# 37 lands in 99 cards, seven in hand and one drawn each turn: the chance of a land to play on each of the first six turns.
from icepool import Deck, Die


def turn(lands: Die, t: int) -> Die:
    return lands.map(
        lambda n: -1 if n < 0 else (n + Die({1: 37 - n, 0: 62 - (6 + t - n)})).map(lambda m: m if m >= t else -1)
    )


r = Deck({1: 37, 0: 62}).deal(7).sum()
for t in range(1, 7):
    r = turn(r, t)
print(r.probability(">=", 0))
