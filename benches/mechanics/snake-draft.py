# Four players draft from 24 pooled scores (4d6 drop lowest) in snake order: the first player's mean total.
from icepool import d6

print(d6.highest(4, 3).pool(24)[[int(24 - i in (1, 8, 9, 16, 17, 24)) for i in range(24)]].sum().mean())
