"""Judges Java stacks by the class files: a call is possible only if its line has that call."""
import collections
import re

import support

# Calls through these go wherever a method handle points, so the bytecode does not name the callee.
_INDIRECT = re.compile(r"^java\.lang\.invoke\.|\$\$Lambda|\$Proxy|Accessor\d")
_METHOD = re.compile(r"  (?:\S.*?)??([^\s(]+)\(.*;$|  static \{\};$")
_CALL = re.compile(r"\s+(\d+): invoke\w+ .*// \w+ (?:#\d+:)?(?:.*\.)?\"?([^.:\"]+)\"?:")
_LINE = re.compile(r"\s+line (\d+): (\d+)$")


def _methods(listing):
    """From javap's text: each method's name, its calls and its line table, by bytecode index."""
    owner = None
    methods = []
    for text in listing.splitlines():
        if found := re.match(r"(?:\w+ )*(?:class|interface) ([^\s<]+)", text):
            owner = found[1]
        elif found := _METHOD.match(text):
            name = "<clinit>" if not found[1] else "<init>" if found[1] == owner else found[1]
            methods.append((f"{owner}.{name}", {}, {}))
        elif found := _CALL.match(text):
            methods[-1][1][int(found[1])] = found[2]
        elif found := _LINE.match(text):
            methods[-1][2][int(found[2])] = int(found[1])
    return methods


def _callees(javap, classes, class_path):
    listing = support.run(javap, "-J-XX:TieredStopAtLevel=1", "-J-Dfile.encoding=UTF-8",
                          "-J-Dstdout.encoding=UTF-8", "-p", "-c",
                          "-l", "-cp", class_path, *classes, status=None).stdout
    callees = collections.defaultdict(set)
    for method, calls, lines in _methods(listing):
        for index, callee in calls.items():
            line = lines.get(max((start for start in lines if start <= index), default=None), 0)
            callees[method, line].add(callee)
            callees[method, 0].add(callee)
    return callees


def impossible_calls(stacks, javap, class_path="."):
    """The first such call of each stack that has one.

    A stack is (name, line) pairs from the root on. The line is None in a frame that is not Java's.
    """
    def calls(stack):
        return [(caller, callee[0]) for caller, callee in zip(stack, stack[1:])
                if None not in (caller[1], callee[1]) and not _INDIRECT.search(caller[0])
                and not callee[0].startswith("java.lang.invoke.")]

    classes = {caller.rpartition(".")[0] for stack in stacks for (caller, _), _ in calls(stack)}
    callees = _callees(javap, sorted(classes), class_path)
    wrong = ([call for call in calls(stack) if call[1].rpartition(".")[2] not in callees[call[0]]]
             for stack in stacks)
    return [found[0] for found in wrong if found]
