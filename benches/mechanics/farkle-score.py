# Farkle: the mean score of one throw of six dice, with triples, ones and fives.
from icepool import d6


def score(dice: tuple[int, ...]) -> int:
    total = 0
    for face in range(1, 7):
        n = dice.count(face)
        total += (1000 if face == 1 else 100 * face) * 2 ** (n - 3) if n >= 3 else {1: 100, 5: 50}.get(face, 0) * n
    return 1500 if len(set(dice)) == 6 else total


print(d6.pool(6).expand().map(score, star=False).mean())
