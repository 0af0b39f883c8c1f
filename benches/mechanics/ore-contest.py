# Two pools of 8d10 and 7d10: the chance that the first has a set that beats the other's best, by width and then height.
from icepool import MultisetEvaluator, Order, d10


class Ev(MultisetEvaluator):
    def next_state(self, s: tuple[int, int] | None, order: Order, o: int, c: int) -> tuple[int, int]:
        s = s or (0, 0)
        return max(s, (c, o)) if c >= 2 else s


print((Ev()(d10.pool(8)) > Ev()(d10.pool(7))).probability(True))
