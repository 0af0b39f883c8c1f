# Of seventeen d20, given that ten or more show 15 or better: the chance that at most four show under 10.
from icepool import Reroll, Vector, d20

v = 17 @ d20.map(lambda x: Vector((int(x >= 15), int(x < 10))))
print(v.map(lambda h, low: low <= 4 if h >= 10 else Reroll, star=True).probability(True))
