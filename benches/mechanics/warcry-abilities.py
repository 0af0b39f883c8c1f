# Warcry: the chance that six dice have more singles than six others.
from icepool import d6

mine = yours = d6.pool(6).keep_counts("==", 1).size()
print((mine > yours).probability(True))
