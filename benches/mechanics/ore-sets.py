# Ten d10, grouped into matching sets: the chance of exactly one triple and two pairs.
from icepool import d10

print(d10.pool(10).all_counts(filter=2).probability((3, 2, 2)))
