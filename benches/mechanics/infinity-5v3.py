# Opposed d20 bursts, five at 16 or under against three at 14 or under, exact rolls critical: the mean of the net hits that survive.
from icepool import Die, MultisetEvaluator, Order, UnsupportedOrder, d20


def f(t: int) -> Die:
    return d20.map(lambda x: 99 if x == t else x if x < t else 0)


class Ev(MultisetEvaluator):
    def initial_state(self, order: Order, *_: object) -> tuple[int, int]:
        if order < 0:
            raise UnsupportedOrder()
        return 0, 0

    def next_state(self, s: tuple[int, int], order: Order, o: int, a: int, b: int) -> tuple[int, int]:
        if o == 0:
            return s
        return (0 if b else s[0] + a), (0 if a else s[1] + b)


print(Ev()(f(16).pool(5), f(14).pool(3)).map(lambda a, b: a - b, star=True).mean())
