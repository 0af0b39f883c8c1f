# Kill Team: five attack dice against three saves, where two plain saves stop a critical hit. The mean damage.
import icepool
from icepool import Vector, d6


def damage(attack: Vector, saves: Vector) -> int:
    (crits, hits), (great, plain) = attack, saves
    stopped = min(crits, great)
    plain += great - stopped
    crits = max(crits - stopped - max(plain - hits, 0) // 2, 0)
    return 3 * max(hits - plain, 0) + 5 * crits


def pool(n: int, least: int) -> icepool.Die:
    return n @ d6.map(lambda x: Vector((x == 6, least <= x < 6)))


print(icepool.map(damage, pool(5, 3), pool(3, 4), star=False).mean())
