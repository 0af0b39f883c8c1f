# Four hurt d6 remove every equal face from five other d6: the mean of the best die left, plus a tenth if it is doubled.
from icepool import MultisetEvaluator, Order, d6


class Ev(MultisetEvaluator):
    def next_state(self, s: int | None, order: Order, o: int, a: int, h: int) -> int:
        return max(s or 0, 10 * o + (a > 1) if a and not h else 0)


print(Ev()(d6.pool(5), d6.pool(4)).mean() / 10)
