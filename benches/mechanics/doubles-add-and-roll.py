# 2d6 where doubles add and roll again: the chance of 20 or more, a finite question with an exact fraction.
from icepool import Again, d6, map

print(map(lambda a, b: a + b + Again if a == b else a + b, d6, d6, again_depth=10, again_end=0).probability(">=", 20))
