# Don't Rest Your Head: how often six pain dice dominate three discipline dice, comparing from the highest down.
from icepool import MultisetEvaluator, Order, UnsupportedOrder, d6


class Ev(MultisetEvaluator):
    def initial_state(self, order: Order, *_: object) -> int:
        if order > 0:
            raise UnsupportedOrder()
        return 0

    def next_state(self, s: int, order: Order, o: int, a: int, b: int) -> int:
        return s or (a > b) - (a < b)


print(Ev()(d6.pool(6), d6.pool(3)).probability(1))
