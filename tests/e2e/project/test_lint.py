"""The check of the layers must be able to fail."""
import sys

import pytest

import support

CHECK = "import sys; from linters import layers; sys.exit(not layers.check(sys.argv[1:]))"


def assert_verdict(scratch, monkeypatch, files, complaint):
    table = next(support.ROOT.glob("docs/**/architecture.md"))
    for name, text in {**files, table.relative_to(support.ROOT): table.read_text()}.items():
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch / name).write_text(text)
    monkeypatch.setenv("PYTHONPATH", str(support.ROOT / "tools"))
    result = support.run(sys.executable, "-B", "-c", CHECK, *files, status=1 if complaint else 0)
    assert complaint in result.stdout if complaint else not result.stdout


@pytest.mark.unsanitized
@pytest.mark.parametrize("folder, header, complaint", [
    ("src/kernel", '"wire/record.h"', None),
    ("src/symbols", "<elfutils/libdw.h>", None),
    ("src/base", '"wire/record.h"', "base may not use wire"),
    ("src/render", '"cli/common/message.h"', "render may not use cli"),
    ("src/base", '"../wire/record.h"', "name the header by its layer"),
    ("cli", "<gelf.h>", "only src/symbols may include elfutils"),
    ("src/stray", "<stdio.h>", "has no row"),
])
def test_layers(scratch, monkeypatch, folder, header, complaint):
    files = {"src/wire/record.h": "", "cli/common/message.h": "",
             f"{folder}/new.c": f"#include {header}\n"}
    assert_verdict(scratch, monkeypatch, files, complaint)


def includes(*headers):
    return "".join(f'#include "base/{header}"\n' for header in headers)


def function(head, body=""):
    return f"{head}(void)\n{{\n\t{body};\n}}\n"


@pytest.mark.unsanitized
@pytest.mark.parametrize("files, complaint", [
    ({"a.c": includes("a.h", "b.h"), "a.h": "", "b.c": includes("b.h"), "b.h": ""}, None),
    ({"a.c": includes("b.h"), "a.h": "", "b.c": includes("a.h"), "b.h": ""},
     "circle of files: src/base/a.c includes base/b.h; src/base/b.c includes base/a.h"),
    ({"a.c": includes("b.h"), "a.h": "", "b.h": includes("c.h"), "c.h": includes("a.h")},
     "src/base/c.h includes base/a.h"),
    ({"a.c": function("void a", "b()"), "b.c": function("struct error *\nb", "a()")},
     "src/base/a.c calls b() of src/base/b.c; src/base/b.c calls a() of src/base/a.c"),
    ({"a.c": function("static void a", "b()"), "b.c": function("void b", "a()")}, None),
    ({"a.c": function("void a", "b()"), "b.c": function("void b", 'x->a("a()") /* a() */')}, None),
    ({"x/a.c": includes("y/b.h"), "y/b.h": "", "y/c.c": includes("x/d.h"), "x/d.h": ""},
     "circle of subfolders"),
    ({"x/a.c": includes("y/b.h"), "y/b.h": "", "y/c.c": includes("d.h"), "d.h": ""}, None),
])
def test_circles(scratch, monkeypatch, files, complaint):
    assert_verdict(scratch, monkeypatch,
                   {f"src/base/{name}": text for name, text in files.items()}, complaint)
