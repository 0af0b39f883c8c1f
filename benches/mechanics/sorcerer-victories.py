# Sorcerer: the mean number of seven d10 that beat the best of five others.
from icepool import d10

print(d10.highest(5).map(lambda best: 7 @ (d10 > best)).mean())
