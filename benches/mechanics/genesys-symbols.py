# Symbol dice (3 skilled, 2 ability, 2 boost against 3 difficulty, 1 challenge, 2 setback): the chance of a net success with two net advantages.
from icepool import Die, Vector


def f(t: str) -> Die:
    return Die([Vector((x.count("s") - x.count("f"), x.count("a") - x.count("t"))) for x in t.split(",")])


r = (
    3 @ f(",s,s,ss,ss,a,sa,sa,sa,aa,aa,s")
    + 2 @ f(",s,s,ss,a,a,sa,aa")
    + 2 @ f(",,s,sa,aa,a")
    + 3 @ f(",f,ff,t,t,t,tt,ft")
    + f(",f,f,ff,ff,t,t,ft,ft,tt,tt,f")
    + 2 @ f(",,f,f,t,t")
)
print(r.map(lambda s, a: s > 0 and a >= 2, star=True).probability(True))
