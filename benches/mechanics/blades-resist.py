# Blades in the Dark: the mean stress of resisting with five dice, where two sixes clear one.
from icepool import d6

print(d6.pool(5).highest(2).expand().map(lambda top: -1 if top[0] == 6 else 6 - top[1], star=False).mean())
