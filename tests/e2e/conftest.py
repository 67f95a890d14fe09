"""Fixtures shared by the end-to-end tests. The helpers they are made of are in support.py."""
import os

import pytest

import support


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Every test runs in an empty folder, with nothing of the user's settings."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("LC_ALL", "C")
    for name in list(os.environ):
        if name in ("DEBUGINFOD_URLS", "TACHO_EVENT_TABLES") or name.startswith("XDG_"):
            monkeypatch.delenv(name)
    return tmp_path


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """build("callers.c", "-static") compiles a program of tests/cases once, and gives its path."""
    return support.Builder(tmp_path_factory.mktemp("programs"))
