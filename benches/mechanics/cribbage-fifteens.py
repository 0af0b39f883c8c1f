# Cribbage: the mean points for fifteens in five cards.
from itertools import combinations

from icepool import Deck

hands = Deck([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10], times=4).deal(5).expand()
print(hands.map(lambda h: sum(2 for n in range(2, 6) for c in combinations(h, n) if sum(c) == 15), star=False).mean())
