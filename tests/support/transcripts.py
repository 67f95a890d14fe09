"""What commands show of a recording, as a text that names them, so that it can be made again."""
import re
import shutil
import subprocess
import tempfile

import support


def make(recording, commands):
    """The recording is alone in a folder, which the commands may give as --symfs."""
    text = ""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copyfile(recording, f"{folder}/perf.data")
        for command in commands:
            # Counts go to stderr. So do notes, whose wording is free to change.
            errors = subprocess.STDOUT if command.startswith("stat") else subprocess.DEVNULL
            result = support.tacho(*command.split(), cwd=folder, status=None, stderr=errors)
            text += f"$ tacho {command}\n{result.stdout}[exit status {result.returncode}]\n"
    return text


def commands_of(transcript):
    return re.findall(r"(?m)^\$ tacho (.*)", transcript)
