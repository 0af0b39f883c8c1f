# Ironsworn: the mean number of moves to fill ten boxes, at two for a strong hit and one for a weak one.
from icepool import d6, d10

print((d6 + 2).map(lambda action: 2 @ (d10 < action)).mean_time_to_sum(10))
