# A pool of d12, d10, 2d8 and d6 where ones are lost: the mean of the best two.
from icepool import Pool, d

print(Pool([d(n).map({1: 0}) for n in (12, 10, 8, 8, 6)]).highest(2).sum().mean())
