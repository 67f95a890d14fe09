"""Every version must show the recordings of every earlier one as that one did."""
import pytest

import support
import transcripts

RECORDINGS = support.ROOT / "tests/recordings"


@pytest.mark.parametrize("path", sorted(RECORDINGS.glob("*/*.data")),
                         ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_released_recording_reads_the_same(path):
    expected = path.with_suffix(".txt").read_text()
    commands = transcripts.commands_of(expected)
    assert commands and transcripts.make(path, commands) == expected


def test_the_first_set_is_whole():
    assert len(list(RECORDINGS.glob("0.1.0/*.data"))) == 12
