"""usage: generate.py TABLES.json HEADER VERSION FOLDER

Writes the manual pages into man1 and man3 of the folder, and beside them the completions.
"""
import shutil
import sys
from pathlib import Path

import command_pages
import completion
import library_pages
import model


def main(tables: str, header: str, version: str, folder: str) -> None:
    commands = model.read_commands(Path(tables))
    files = (command_pages.make(commands, version)
             | library_pages.make(Path(header).read_text(), version)
             | completion.make(commands))
    for section in ("man1", "man3"):
        shutil.rmtree(Path(folder, section), ignore_errors=True)
        Path(folder, section).mkdir()
    for name, text in files.items():
        Path(folder, name).write_text(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
