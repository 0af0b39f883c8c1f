# Five attack dice with a reroll and focus against four defence dice with focus: the mean damage.
from icepool import d8, highest

print(highest(5 @ (d8 > 2).reroll([False], depth=1) - 4 @ (d8 > 3), 0).mean())
