"""Completion for bash and zsh: the tables, as shell functions, put into each shell's template."""
import dataclasses
import re
import shlex
from pathlib import Path

from model import Command, Option

HERE = Path(__file__).parent
MARK = "# @TABLES@\n"

# What a value is completed as, by its name in the tables.
KINDS = {
    "BASE": "files", "FILE": "files", "PATH": "files",
    "DIR": "folders", "DIRECTORY": "folders",
    "EVENT": "events", "EVENTS": "events",
    "METRIC": "metrics", "METRICS": "metrics",
    "PID": "processes", "PIDS": "processes",
    "USER": "users",
    "COMMAND": "programs",
}
ZSH_ACTIONS = {
    "files": "_files", "folders": "_files -/", "events": "_tacho_names",
    "metrics": "_tacho_names metric metricgroup", "processes": "_sequence _pids", "users": "_users",
    "programs": "_cmdstring", "": " ",
}
ZSH_OPERANDS: dict[str, list[str]] = {
    "none": [], "words": ["*:file:_files"], "command": ["(-)*:: :_tacho_launched"],
}


def kind_of(option: Option) -> str:
    return KINDS.get(option.value_name.removesuffix(",..."), "")


def forms_of(command: Command) -> dict[str, str]:
    """The usage that follows each word that begins a form of its own, as in `stat record`."""
    return dict(re.findall(r"(?m)^([a-z]+) (.*)", command.usage))


def form_of(command: Command, word: str, usage: str) -> Command:
    own = [each for each in command.subcommands if each.name.split()[1] == word]
    return dataclasses.replace((own or [command])[0], name=f"{command.name}-{word}", usage=usage,
                               operands="command" if "COMMAND" in usage else "words")


def with_forms(commands: list[Command]) -> list[Command]:
    return commands + [form_of(command, word, usage)
                       for command in commands for word, usage in forms_of(command).items()]


def offered_spellings(option: Option) -> list[str]:
    return option.spellings + [option.negation] * option.shows_negation


def bash_command(command: Command) -> str:
    working = command.options_that("works")
    spellings = [word for option in working for word in offered_spellings(option)]
    values = [f"[{word}]={shlex.quote(f'{option.value_form} {option.choices or kind_of(option)}')}"
              for option in command.options if option.value_name for word in option.spellings]
    return (f"\t{command.name})\n"
            f"\t\toperands={shlex.quote(command.operands)}\n"
            f"\t\tforms={shlex.quote(' '.join(forms_of(command)))}\n"
            f"\t\toptions={shlex.quote(' '.join([*spellings, '--help']))}\n"
            f"\t\tvalues=({' '.join(values)})\n"
            "\t\t;;\n")


def bash_tables(commands: list[Command]) -> str:
    cases = "".join(map(bash_command, with_forms(commands)))
    return (f"_tacho_commands={shlex.quote(' '.join(command.name for command in commands))}\n\n"
            f"_tacho_describe() {{\n\tcase $1 in\n{cases}\tesac\n}}\n")


def zsh_escape(text: str) -> str:
    return re.sub(r"([][:\\])", r"\\\1", text)


def zsh_specification(option: Option, spelling: str) -> str:
    """One that does not work is understood, so that its value is passed over, but not offered."""
    start = "*" if option.effect == "works" else "!*"
    description = f"[{zsh_escape(option.help)}]"
    if not option.value_name or spelling not in option.spellings:
        return start + spelling + description
    joint = ("=" if spelling.startswith("--") else "+")
    if option.value_form == "attached":
        joint = "=-" if joint == "=" else "-"
    colons = ":" if option.value_form == "required" else "::"
    choices = option.choices.replace("|", " ")
    action = f"({choices})" if choices else ZSH_ACTIONS[kind_of(option)]
    return f"{start}{spelling}{joint}{description}{colons}{zsh_escape(option.value_name)}:{action}"


def zsh_command(command: Command) -> str:
    words = [zsh_specification(option, spelling)
             for option in command.options for spelling in offered_spellings(option)]
    words += ["--help[show how the command is used]", *ZSH_OPERANDS[command.operands]]
    lines = "".join(f"\t\t\t{shlex.quote(word)}\n" for word in words)
    return (f"\t{command.name})\n\t\tforms=({' '.join(forms_of(command))})\n"
            f"\t\tspecifications=(\n{lines}\t\t)\n\t\t;;\n")


def zsh_tables(commands: list[Command]) -> str:
    names = "".join(f"\t\t{shlex.quote(f'{each.name}:{each.summary}')}\n" for each in commands)
    cases = "".join(map(zsh_command, with_forms(commands)))
    return (f"_tacho_commands() {{\n\tlocal -a names=(\n{names}\t)\n"
            "\t_describe command names\n}\n\n"
            f"_tacho_describe() {{\n\tcase $1 in\n{cases}\tesac\n}}\n")


def make(commands: list[Command]) -> dict[str, str]:
    """The text of each file, by its path."""
    return {
        "tacho": (HERE / "completion.bash").read_text().replace(MARK, bash_tables(commands)),
        "_tacho": (HERE / "completion.zsh").read_text().replace(MARK, zsh_tables(commands)),
    }
