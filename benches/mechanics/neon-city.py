# Eleven danger d6 cancel equal faces among eleven action d6: the mean of the best die left, plus one for each extra six.
from icepool import MultisetEvaluator, Order, d6


class Ev(MultisetEvaluator):
    def next_state(self, s: int | None, order: Order, o: int, a: int, b: int) -> int:
        s = s or 0
        return max(s, o + (a - b - 1 if o == 6 else 0)) if a > b else s


print(Ev()(d6.pool(11), d6.pool(11)).mean())
