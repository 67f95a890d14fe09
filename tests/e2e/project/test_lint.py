"""The check of the layers must be able to fail."""
import shutil
import sys

import pytest

import support

CHECK = "import sys; from linters import layers; sys.exit(not layers.check(sys.argv[1:]))"


@pytest.mark.unsanitized
@pytest.mark.parametrize("folder, header, complaint", [
    ("src/kernel", '"wire/record.h"', None),
    ("src/object", "<elfutils/libdw.h>", None),
    ("src/base", '"wire/record.h"', "base may not use wire"),
    ("src/render", '"cli/common/message.h"', "render may not use cli"),
    ("src/base", '"../wire/record.h"', "name the header by its layer"),
    ("cli", "<gelf.h>", "only src/object may include elfutils"),
    ("src/stray", "<stdio.h>", "has no row"),
])
def test_layers(scratch, monkeypatch, folder, header, complaint):
    for name in ("docs", "src/wire", "cli", folder):
        (scratch / name).mkdir(parents=True, exist_ok=True)
    for name in ("docs/architecture.md", "src/wire/record.h", "cli/common/message.h"):
        shutil.copy(support.ROOT / name, name)
    (scratch / folder / "new.c").write_text(f"#include {header}\n")
    monkeypatch.setenv("PYTHONPATH", str(support.ROOT / "tools"))
    result = support.run(sys.executable, "-B", "-c", CHECK, f"{folder}/new.c",
                         status=1 if complaint else 0)
    assert complaint in result.stdout if complaint else not result.stdout
