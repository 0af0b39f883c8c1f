# Ship, Captain and Crew: the chance to set aside a 6, a 5 and a 4, in that order, within three throws of five dice.
from icepool import Die, d6


def throw(found: int) -> Die:
    def after(dice: tuple[int, ...]) -> int:
        return next((n for n in range(found, 3) if 6 - n not in dice), 3)

    return d6.pool(5 - found).expand().map(after, star=False)


print(Die([0]).map(throw, repeat=3).probability(3))
