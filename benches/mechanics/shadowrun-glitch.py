# Shadowrun: the mean hits of twelve dice when the misses are rolled again, and none if half of the first roll were ones.
from icepool import Vector, d6

first = 12 @ d6.map(lambda x: Vector((x >= 5, x == 1)))
print(first.map(lambda hits, ones: 0 if ones >= 6 else hits + (12 - hits) @ (d6 >= 5), star=True).mean())
