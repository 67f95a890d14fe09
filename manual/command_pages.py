"""Section 1: tacho(1), and a page for each command."""
from __future__ import annotations

import re
from pathlib import Path
from typing import Iterator

import roff
from model import Command, Option

TEXTS = Path(__file__).with_name("text")

LEFT_OUT = {
    "ignored": ("OPTIONS WITHOUT EFFECT",
                "These options of perf's are accepted, and have no meaning for tacho."),
    "refused": ("REFUSED OPTIONS",
                "These options of perf's are absent. Giving one is an error, with status 129."),
}


def read_entries(name: str) -> Iterator[tuple[str, set[str], str]]:
    """Each entry is a line "TERM [COMMAND...]", and an indented text that applies to those."""
    entries = re.findall(r"(?m)^(\S.*?) +\[(.*)\]\n((?: +.*\n)+)", (TEXTS / name).read_text())
    return ((term, set(commands.split()), text) for term, commands, text in entries)


def add_entries(page: roff.Page, title: str, name: str, command: Command | None) -> None:
    entries = [(term, text) for term, commands, text in read_entries(name)
               if not command or commands & {command.name.split()[0], "all"}]
    if entries:
        page.section(title)
    for term, text in entries:
        page.item(roff.bold(term), text)


def add_examples(page: roff.Page, name: str) -> None:
    page.section("EXAMPLES")
    texts = re.split(r"(?m)^\[(.*)\]\n", (TEXTS / "examples.txt").read_text())
    examples = dict(zip(texts[1::2], texts[2::2]))
    if name not in examples:
        raise SystemExit(f"{TEXTS}/examples.txt needs a part [{name}]")
    for caption, lines in re.findall(r"(?m)((?:^\S.*\n)+)((?:^ +.*\n)+)", examples[name]):
        page.paragraphs(caption)
        page.code(re.sub(r"(?m)^ {4}", "", lines), indent=4)


def add_option(page: roff.Page, option: Option) -> None:
    choices = option.choices.split("|")
    begins_with_choice = re.split("[ ,]", option.help)[0] in choices
    text = f"{option.help}." if begins_with_choice else roff.sentence(option.help)
    if option.effect == "works" and any(choice not in option.help for choice in choices):
        text += f" {option.value_name} is one of: {', '.join(choices)}."
    page.item(roff.usage(option.synopsis), text)


def add_options(page: roff.Page, command: Command) -> None:
    page.section("OPTIONS")
    rows = command.options_that("works")
    for title in dict.fromkeys(row.table for row in rows):
        options = [row for row in rows if row.table == title]
        page.subsection(title)
        for option in options:
            add_option(page, option)
    for effect, (title, introduction) in LEFT_OUT.items():
        if command.options_that(effect):
            page.section(title)
            page.paragraphs(introduction)
        for option in command.options_that(effect):
            add_option(page, option)


def add_ending(page: roff.Page, command: Command | None, see_also: str) -> None:
    add_entries(page, "EXIT STATUS", "statuses.txt", command)
    add_entries(page, "ENVIRONMENT", "environment.txt", command)
    add_examples(page, command.name.split()[0] if command else "tacho")
    page.section("SEE ALSO")
    page.paragraphs(see_also)


def command_page(command: Command, version: str) -> roff.Page:
    page = roff.Page(command.page_name, 1, version)
    page.names([command.page_name], command.summary)
    page.section("SYNOPSIS")
    for form in command.usage.splitlines():
        page.synopsis(f"tacho {command.name}", form)
    page.section("DESCRIPTION")
    page.paragraphs(command.description)
    if command.subcommands:
        page.section("SUBCOMMANDS")
    for each in command.subcommands:
        page.item(roff.prose(f"{each.page_name}(1)"), roff.sentence(each.summary))
    add_options(page, command)
    add_ending(page, command, "tacho(1), for how options are written and for the other commands.")
    return page


def overview_page(commands: list[Command], version: str) -> roff.Page:
    page = roff.Page("tacho", 1, version)
    page.names(["tacho"], "count and profile programs on Linux")
    page.section("SYNOPSIS")
    for form in ["[--no-pager] COMMAND [OPTION]...", "help [COMMAND]", "version"]:
        page.synopsis("tacho", form)
    page.section("DESCRIPTION")
    page.paragraphs((TEXTS / "overview.txt").read_text())
    page.section("COMMANDS")
    for command in commands:
        page.item(roff.prose(f"tacho-{command.name}(1)"), roff.sentence(command.summary))
    add_ending(page, None, "libtacho(3), perf_event_open(2)\n\n"
               "The folder share/doc/tacho/docs of the installation has a tutorial, a guide for "
               "those who come from perf, and the reference for events, stacks and formats.")
    return page


def make(commands: list[Command], version: str) -> dict[str, str]:
    """The text of each file, by its path."""
    pages = [overview_page(commands, version), *(
        command_page(each, version) for command in commands
        for each in [command, *command.subcommands])]
    return {page.file_name: page.text() for page in pages}
