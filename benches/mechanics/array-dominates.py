# Two players roll six scores each (4d6 drop lowest): the chance that the first sorted array is at least as good at every rank.
from icepool import d6

scores = d6.highest(4, 3).pool(6)
print(scores.sort_pair("<", scores).empty().probability(True))
