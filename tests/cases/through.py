"""python -X perf through.py: time is in outer;inner, called by way of C code (map and sum)."""


def inner(n):
    return sum(range(n))


def outer():
    return sum(map(inner, [20000] * 1000))


outer()
