# Five d10 against five, paired from the top, ties ignored: the chance of a drawn score.
from icepool import MultisetEvaluator, Order, UnsupportedOrder, d10


class Paired(MultisetEvaluator):
    # Going down the faces, each pool fills the next places in its line. A place goes to whoever fills it first.
    def initial_state(self, order: Order, *_: object) -> tuple[int, int, int]:
        if order != Order.Descending:
            raise UnsupportedOrder()
        return 0, 0, 0

    def next_state(self, s: tuple[int, int, int], order: Order, face: int, a: int, b: int) -> tuple[int, int, int]:
        i, j, score = s
        return i + a, j + b, score + len(range(j, min(i, j + b))) - len(range(i, min(j, i + a)))


print(Paired()(d10.pool(5), d10.pool(5)).marginals[2].probability(0))
