# Zombie Dice: the chance of three shotguns in the first three dice from the cup.
from icepool import Deck, d6

hands = Deck({1: 6, 2: 4, 3: 3}).deal(3).expand()
print(hands.map(lambda hand: sum(d6 <= guns for guns in hand), star=False).probability(3))
