# Liar's Dice: the chance that some face shows at least seven times among 15 dice, with ones wild.
from icepool import d6

print(d6.pool(15).largest_count(wild=[1]).probability(">=", 7))
