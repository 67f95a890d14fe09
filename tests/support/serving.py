"""Starts `tacho serve` on loopback, asks it things, and reads its profiles."""
import collections
import contextlib
import gzip
import http.client
import re
import subprocess
import urllib.parse

import support

PATIENCE = 120
Answer = collections.namedtuple("Answer", "status headers body")
Sample = collections.namedtuple("Sample", "stack count value labels")


def answer_of(connection):
    with contextlib.closing(connection):
        response = connection.getresponse()
        return Answer(response.status, response.headers, response.read())


class Server:
    def __init__(self, process):
        self.process = process
        self.said = ""
        while not (found := re.search(r"serving at (\S+)\n", self.said)):
            line = process.stderr.readline()
            assert line, f"the server has ended: {self.said}"
            self.said += line
        self.link = found[1]
        parts = urllib.parse.urlsplit(self.link)
        self.address = (parts.hostname, parts.port)
        self.token = parts.query.removeprefix("token=")
        self.tls = None

    def url(self, path):
        return urllib.parse.urljoin(self.link, f"{path}{'&' if '?' in path else '?'}token="
                                    + self.token)

    def connect(self):
        connection = (http.client.HTTPSConnection(*self.address, timeout=PATIENCE, context=self.tls)
                      if self.tls else http.client.HTTPConnection(*self.address, timeout=PATIENCE))
        connection.connect()
        return connection

    def send(self, path, method="GET", headers=None):
        """Gives the connection, for answer_of(). The headers replace the one with the token."""
        connection = self.connect()
        connection.request(method, path, headers={"Authorization": f"Bearer {self.token}"}
                           if headers is None else headers)
        return connection

    def ask(self, path, **options):
        return answer_of(self.send(path, **options))

    def get(self, path):
        answer = self.ask(path)
        assert answer.status == 200, answer
        return answer.body

    def watch(self, kind="profile", arguments=""):
        """Asks for all that happens until the server ends, and waits until it has the request."""
        connection = self.send(f"/debug/pprof/{kind}?seconds=300{arguments}")
        for _ in range(2):
            self.ask("/nothing")
        return connection

    def tell(self, line):
        """Gives a line to the launched command, and waits for one from it."""
        print(line, file=self.process.stdin, flush=True)
        return self.process.stdout.readline()

    def finish(self, status=0):
        """Ends the launched command's input. Gives the rest of what the server says."""
        said = self.process.communicate(timeout=PATIENCE)[1]
        assert self.process.returncode == status, said
        return said


@contextlib.contextmanager
def serve(*words, start=support.start):
    """The words must name a target."""
    with start(support.TACHO, "serve", "--listen", ":0", *words, stdin=subprocess.PIPE) as process:
        yield Server(process)


def held(*command):
    """A target that runs the command once its input ends."""
    return ["--", "sh", "-c", 'read line; exec "$@"', "sh", *command]


def _numbers(data):
    """Gives each varint, and where it ends."""
    value = shift = 0
    for end, byte in enumerate(data, 1):
        value |= (byte & 0x7f) << shift
        shift += 7
        if byte < 0x80:
            yield value, end
            value = shift = 0


def _message(data):
    """The values of each field, by its number."""
    fields, data = collections.defaultdict(list), memoryview(data)
    while data:
        numbers = _numbers(data)
        (tag, _), (value, end) = next(numbers), next(numbers)
        size = value if tag & 7 else 0
        fields[tag >> 3].append(data[end:end + size] if tag & 7 else value)
        data = data[end + size:]
    return fields


def _number(fields, number):
    return fields[number][0] if fields[number] else 0


class Profile:
    """A pprof profile as a store reads it: it finds each thing by its id's place in the table."""

    def __init__(self, packed):
        self.plain = gzip.decompress(packed)
        top = _message(self.plain)
        self.strings = [bytes(text).decode() for text in top[6]]
        self.mappings, self.locations, self.functions = tables = [
            [_message(entry) for entry in top[number]] for number in (3, 4, 5)]
        for table in tables:
            assert [_number(entry, 1) for entry in table] == list(range(1, len(table) + 1))
        assert all(_number(location, 2) <= len(self.mappings) for location in self.locations)
        self.types, self.period_types = (
            [(self._text(entry, 1), self._text(entry, 2)) for entry in map(_message, top[number])]
            for number in (1, 11))
        self.time, self.duration, self.period = (_number(top, number) for number in (9, 10, 12))
        self.comments = [self.strings[index] for index in top[13]]
        self.samples = [self._sample(_message(entry)) for entry in top[2]]

    def _text(self, fields, number):
        return self.strings[_number(fields, number)]

    def _sample(self, fields):
        stack = [self._text(self.functions[_number(_message(line), 1) - 1], 2)
                 for location, _ in _numbers(fields[1][0])
                 for line in self.locations[location - 1][4]]
        labels = {self._text(label, 1): self._text(label, 2) or _number(label, 3)
                  for label in map(_message, fields[3])}
        return Sample(stack, *(value for value, _ in _numbers(fields[2][0])), labels)

    def addresses(self):
        return [_number(entry, number) for table, numbers in
                [(self.locations, [3]), (self.mappings, [2, 3, 4])]
                for entry in table for number in numbers]

    def count(self, function):
        return sum(sample.count for sample in self.samples if function in sample.stack)

    def value(self, function):
        return sum(sample.value for sample in self.samples if function in sample.stack)
