# A d4, a d6 and two d8: the chance of showing at least three of 2, 4, 5 and 7.
from icepool import Pool, d4, d6, d8

print((Pool([d4, d6, d8, d8]) & [2, 4, 5, 7]).size().probability(">=", 3))
