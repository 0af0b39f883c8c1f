# The mean of the middle three of nine d20.
from icepool import d20

print(d20.pool(9)[3:6].sum().mean())
