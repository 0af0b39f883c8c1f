# Four old-school ways to roll six ability scores: the chance that the six add up to 80 or more.
from icepool import d6

for x in [6 @ d6.highest(4, 3), (3 @ d6).highest(12, 6), 6 @ (3 @ d6).highest(6), (18 @ d6).highest(12)]:
    print(x.probability(">=", 80))
