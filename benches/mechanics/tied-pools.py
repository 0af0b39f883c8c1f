# Two pools of eight d10 are sorted and paired off. The mean number of pairs that the first wins.
from icepool import d10

print(d10.pool(8).sort_pair(">", d10.pool(8)).size().mean())
