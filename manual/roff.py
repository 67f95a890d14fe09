"""Builds a manual page from plain text, which stays text whatever it holds."""
import re

GLYPHS = str.maketrans({
    "\\": r"\e", "-": r"\-", "'": r"\(aq", '"': r"\(dq", "`": r"\(ga", "^": r"\(ha", "~": r"\(ti",
})
# What prose sets in bold: `code`, an option, a function, and the name of another page.
BOLD = re.compile(r"`([^`]+)`|((?<![\w-])--?[a-zA-Z][\w-]*|\btacho_\w+(?=\(\))|[\w-]+(?=\(\d\)))")
PLACEHOLDER = re.compile(r"(?<![\w-])([A-Z][A-Z_]*)\b")


def escape(text: str) -> str:
    return text.translate(GLYPHS)


def bold(text: str) -> str:
    return rf"\fB{escape(text)}\fR"


def prose(text: str) -> str:
    parts = BOLD.split(" ".join(text.split()))
    return "".join((bold if index % 3 else escape)(part)
                   for index, part in enumerate(parts) if part)


def usage(text: str) -> str:
    """What is typed as it stands is bold, and a placeholder is italic."""
    def typed(part: str) -> str:
        words = re.split(r"([][|, ]+|\.\.\.)", part)
        return "".join((escape if index % 2 else bold)(word)
                       for index, word in enumerate(words) if word)

    return "".join(rf"\fI{part}\fR" if index % 2 else typed(part)
                   for index, part in enumerate(PLACEHOLDER.split(text)))


def sentence(text: str) -> str:
    """From the form that tables use. Only an ordinary word is given a capital."""
    ordinary = re.match(r"(?!tacho|perf|lib)[a-z]+(?![\w=:/-])", text)
    return (text[0].upper() + text[1:] if ordinary else text) + "."


class Page:
    def __init__(self, name: str, section: int, version: str) -> None:
        self.file_name = f"man{section}/{name}.{section}"
        self.lines = [f'.TH {escape(name.upper())} {section} "" "tacho {version}" "tacho manual"',
                      # No hyphens and no stretched lines, also after a macro restores the defaults.
                      ".nr HY 0", ".nh", ".ds AD l", ".ad l"]

    def _marked_up(self, line: str) -> None:
        self.lines.append(r"\&" + line if line.startswith(".") else line)

    def section(self, title: str) -> None:
        self.lines.append(f".SH {escape(title)}")

    def subsection(self, title: str) -> None:
        self.lines.append(f".SS {escape(title)}")

    def names(self, names: list[str], summary: str) -> None:
        self.section("NAME")
        self._marked_up(escape(f"{', '.join(names)} - {summary}"))

    def synopsis(self, command: str, form: str) -> None:
        self.lines += [".HP", f"{bold(command)} {usage(form)}"]

    def paragraphs(self, text: str) -> None:
        for paragraph in filter(None, text.split("\n\n")):
            self.lines.append(".PP")
            self._marked_up(prose(paragraph))

    def item(self, marked_up_term: str, text: str) -> None:
        self.lines.append(".TP")
        self._marked_up(marked_up_term)
        self._marked_up(prose(text))

    def code(self, text: str, indent: int = 0) -> None:
        self.lines += [".PP", f".RS {indent}", ".EX"]
        for line in text.expandtabs(4).splitlines():
            self._marked_up(escape(line))
        self.lines += [".EE", ".RE", ".nh"]

    def text(self) -> str:
        return "\n".join(self.lines) + "\n"
