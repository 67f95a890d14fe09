"""The commands and their options, as tables.c describes them. A text that is absent is ""."""
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal


@dataclass(frozen=True)
class Option:
    table: str
    letter: str
    name: str
    synopsis: str
    help: str
    effect: Literal["works", "ignored", "refused"]
    value_name: str
    value_form: Literal["none", "required", "optional", "attached"]
    choices: str
    shows_negation: bool

    @property
    def spellings(self) -> list[str]:
        return [dashes + word for dashes, word in [("-", self.letter), ("--", self.name)] if word]

    @property
    def negation(self) -> str:
        return f"--{self.name[3:]}" if self.name.startswith("no-") else f"--no-{self.name}"


@dataclass(frozen=True)
class Command:
    name: str
    summary: str
    usage: str
    description: str
    operands: Literal["none", "words", "command"]
    options: list[Option]
    subcommands: list["Command"]

    @property
    def page_name(self) -> str:
        return "tacho-" + self.name.replace(" ", "-")

    def options_that(self, effect: str) -> list[Option]:
        return [option for option in self.options if option.effect == effect]


def options_of(tables: list[dict[str, Any]]) -> list[Option]:
    return [Option(table["title"], **row) for table in tables for row in table["options"]]


def commands_of(rows: list[dict[str, Any]]) -> list[Command]:
    return [Command(options=options_of(fields.pop("tables")),
                    subcommands=commands_of(fields.pop("subcommands", [])), **fields)
            for fields in rows]


def read_commands(path: Path) -> list[Command]:
    return commands_of(json.loads(path.read_text()))
