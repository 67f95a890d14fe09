"""shapes.py SHAPE...: each of these functions reaches spin() in a way of its own."""
import asyncio
import ctypes
import functools
import gc
import mmap
import os
import resource
import sys
import threading
import time


def spin(seconds=0.1):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(2000):
            pass


def decorated(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        return function(*arguments)
    return wrapper


class Outer:
    class Inner:
        def __init__(self, seconds):
            spin(seconds)

    @property
    def value(self):
        return spin()

    @staticmethod
    @decorated
    def method():
        def local():
            spin()
        local()


def classes():
    for _ in range(200):  # Often enough for the interpreter to specialise the call.
        Outer.Inner(0.0005)
    Outer.method()
    return Outer().value


def produce():
    yield spin()


def relay():
    yield from produce()


async def fetch():
    await asyncio.sleep(0)
    spin()


async def serve():
    await fetch()


def suspended():
    list(relay())
    asyncio.run(serve())


def größe():
    計算()


def 計算():
    𠮷()


def 𠮷():
    spin()


def left():
    spin(0.2)


def right():
    spin(0.2)


def threads():
    workers = [threading.Thread(target=target) for target in (left, right)]
    for worker in workers:
        worker.start()
    spin(0.2)
    for worker in workers:
        worker.join()


def forks():
    for work in (left, right):
        if os.fork() == 0:
            work()
            os._exit(0)
        os.wait()


def forks_in_a_thread():
    forker = threading.Thread(target=forks)
    forker.start()
    forker.join()


def called_back(_):
    spin()


def callbacks():
    """A thread that C has made gets a new thread state for each call of Python."""
    libc, thread = ctypes.CDLL(None), ctypes.c_void_p()
    start = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(called_back)
    for _ in range(2):
        libc.pthread_create(ctypes.byref(thread), None, start, None)
        libc.pthread_join(thread, None)


def lost():
    ctypes.CDLL("./lost.so").lose_the_way(300_000_000)


def reuse():
    """The allocator gives each function the addresses of the one before."""
    for number in range(200):
        names = {"call": odd if number % 2 else even}
        exec(f"def made_{number:03}():\n    call()\nmade_{number:03}()", names)
        names.clear()
        gc.collect(0)


def reload():
    """Two texts of one function take turns at the same addresses, and differ in a line."""
    for number in range(100):
        names = {"call": odd if number % 2 else even}
        exec("def made():\n" + "\n" * (number % 2) + "    call()\nmade()", names)
        names.clear()
        gc.collect(0)


def odd():
    spin(0.002)


def even():
    spin(0.002)


def mapped_twice():
    with open(sys.executable, "rb") as binary, mmap.mmap(
            binary.fileno(), 0, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_EXEC):
        spin(0.3)


def descend(depth):
    return descend(depth - 1) if depth else spin(0.3)


def deep():
    descend(500)


def too_deep():
    sys.setrecursionlimit(10000)
    descend(6500)


def sleeps():
    for _ in range(30):
        spin(0.002)
        time.sleep(0.01)


def until_told():
    print("ready", flush=True)
    sys.stdin.readline()
    threads()


# Once tacho reads a process's frames, each sample preempts it. This gives up after two seconds.
for _ in range(40):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_nivcsw
    spin(0.05)
    if resource.getrusage(resource.RUSAGE_SELF).ru_nivcsw - before >= 35:
        break
for shape in sys.argv[1:]:
    globals()[shape]()
