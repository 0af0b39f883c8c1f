# Dominion: the chance of five coins on turn three or four, after buying two silvers.
from icepool import Deck, multiset_function


@multiset_function
def coins(hands):  # type: ignore[no-untyped-def]
    return hands[0].sum(), hands[1].sum()


print(coins(Deck({1: 7, 0: 3, 2: 2}).deal((5, 5))).map(lambda a, b: max(a, b) >= 5).probability(True))
