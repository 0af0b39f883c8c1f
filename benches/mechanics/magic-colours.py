# Twelve cards from a 60-card deck with two basic and one dual land type: the chance of casting a four-mana spell with two pips of each colour.
from icepool import Deck

print(
    Deck({"p": 9, "i": 8, "d": 8, "b": 4, "o": 31})
    .deal(12)
    .expand()
    .map(lambda h: "b" in h and h.count("d") >= max(0, 2 - h.count("p")) + max(0, 2 - h.count("i")), star=False)
    .probability(True)
)
