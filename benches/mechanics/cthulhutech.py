# Ten d10, scoring the best matching set or the best straight of three or more: the mean score.
from icepool import MultisetEvaluator, Order, UnsupportedOrder, d10


class Ev(MultisetEvaluator):
    def initial_state(self, order: Order, *_: object) -> tuple[int, int]:
        if order < 0:
            raise UnsupportedOrder()
        return 0, 0

    def next_state(self, s: tuple[int, int], order: Order, o: int, c: int) -> tuple[int, int]:
        best, run = s
        run = run + 1 if c else 0
        return max(best, o * c, sum(range(o - run + 1, o + 1)) if run >= 3 else 0), run


print(Ev()(d10.pool(10)).marginals[0].mean())
