# Freeform Universal: each of five danger dice cancels one equal action die of six. The mean of the best that is left.
from icepool import d6

print((d6.pool(6) - d6.pool(5)).highest(1).sum().mean())
