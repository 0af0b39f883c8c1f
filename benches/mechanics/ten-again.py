# Ten d10 succeed on 8 and tens add a die: the chance of five successes, a finite question with an exact fraction.
from icepool import Again, Die

print((10 @ Die([0] * 7 + [1, 1, 1 + Again], again_depth=6, again_end=0)).probability(">=", 5))
