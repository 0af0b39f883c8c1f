# Roll ten d10 that explode onto themselves and keep five: the chance of 50 or more, a finite question with an exact fraction.
from icepool import d10

print(d10.explode(depth=5).highest(10, 5).probability(">=", 50))
