"""Section 3, from tacho.h: libtacho(3), a page for each part, and a link for each function."""
import re
from dataclasses import dataclass

import roff

COMMENT = re.compile(r"/\*(.*?)\*/", re.DOTALL)
PART = re.compile(r"(?m)^/\* -+ (\w+): (.*?) -+ \*/$")
# A comment at the start of a line, if there is one, and the type or function that follows it.
DECLARATION = re.compile(r"(?ms)^(?:/\*((?:(?!\*/).)*)\*/\n)?"
                         r"((?:struct|enum) \w+ \{.*?^\};|\w[^;{}#]*;)")
MEMBER = re.compile(r"(?m)^\t(\w[^/\n]*?)[;,]?(?: /\*((?s:.*?))\*/)?$")
WIDTH = 70


def comment_text(comment: str) -> str:
    return re.sub(r"(?m)^[ \t]*\* ?", "", comment).strip()


@dataclass
class Declaration:
    comment: str
    code: str

    @property
    def function(self) -> str:
        match = re.search(r"(\w+)\(", COMMENT.sub("", self.code))
        return match[1] if match else ""

    def prototype(self) -> str:
        line = " ".join(self.code.split()).replace("* ", "*").replace("( ", "(")
        return line if len(line) <= WIDTH else re.sub(r"(\(|,) ?", "\\1\n\t", line)


@dataclass
class Part:
    title: str
    summary: str
    declarations: list[Declaration]

    @property
    def page_name(self) -> str:
        return f"libtacho-{self.title.lower()}"

    @property
    def functions(self) -> list[Declaration]:
        return [each for each in self.declarations if each.function]

    @property
    def types(self) -> list[Declaration]:
        return [each for each in self.declarations if "{" in each.code]


def read_part(title: str, summary: str, code: str) -> Part:
    return Part(title, summary, [Declaration(comment_text(comment), declaration)
                                 for comment, declaration in DECLARATION.findall(code)])


def add_synopsis(page: roff.Page, part: Part) -> None:
    page.section("SYNOPSIS")
    page.code("\n".join(["#include <tacho/tacho.h>", "",
                         *(function.prototype() for function in part.functions)]))
    page.paragraphs("Compile and link with the flags of `pkg-config --cflags --libs tacho`.")


def add_functions(page: roff.Page, part: Part) -> None:
    for function in part.functions:
        if not function.comment:
            raise SystemExit(f"tacho.h: {function.function}() needs a comment for its manual page")
        page.item(roff.prose(f"{function.function}()"), function.comment)


def add_type(page: roff.Page, declaration: Declaration) -> None:
    name, _, body = declaration.code.partition(" {")
    page.subsection(name)
    page.paragraphs(declaration.comment)
    for member, comment in MEMBER.findall(body):
        page.item(roff.bold(member), comment_text(comment))


def part_page(part: Part, version: str) -> roff.Page:
    page = roff.Page(part.page_name, 3, version)
    page.names([part.page_name, *(function.function for function in part.functions)], part.summary)
    add_synopsis(page, part)
    page.section("DESCRIPTION")
    add_functions(page, part)
    if part.types:
        page.section("TYPES")
    for declaration in part.types:
        add_type(page, declaration)
    page.section("SEE ALSO")
    page.paragraphs("libtacho(3), for the rules on errors, threads, fork and compatibility.")
    return page


def overview_page(introduction: str, common: Part, parts: list[Part], version: str) -> roff.Page:
    headline, _, rules = introduction.partition("\n\n")
    page = roff.Page("libtacho", 3, version)
    page.names(["libtacho", *(function.function for function in common.functions)],
               headline.partition(": ")[2].rstrip("."))
    add_synopsis(page, common)
    page.section("DESCRIPTION")
    page.paragraphs(rules)
    add_functions(page, common)
    page.section("PARTS")
    for part in parts:
        page.item(roff.prose(f"{part.page_name}(3)"), roff.sentence(part.summary))
    page.section("SEE ALSO")
    page.paragraphs("tacho(1)\n\nThe folder share/doc/tacho/examples of the installation has a "
                    "short program for each part.")
    return page


def make(header: str, version: str) -> dict[str, str]:
    """The text of each file, by its path."""
    _, introduction, rest = COMMENT.split(header, maxsplit=1)
    top, *pieces = PART.split(rest)
    common = read_part("", "", top)
    parts = [read_part(*pieces[at:at + 3]) for at in range(0, len(pieces), 3)]
    pages = [(overview_page(comment_text(introduction), common, parts, version), common),
             *((part_page(part, version), part) for part in parts)]
    files = {page.file_name: page.text() for page, _ in pages}
    links = {f"man3/{function.function}.3": f".so {page.file_name}\n"
             for page, part in pages for function in part.functions}
    return files | links
