# The better of an exploding d8 and an exploding d6: the chance of 8 or more, a finite question with an exact fraction.
from icepool import d6, d8, highest

print(highest(d8.explode(depth=2), d6.explode(depth=2)).probability(">=", 8))
