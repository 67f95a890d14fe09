"""Connects the checks of guest.py to pytest."""
import pytest


@pytest.fixture
def result(request, tmp_path_factory):
    """What the script given to this test's Guest.check did."""
    guest, check = request.node.get_closest_marker("guest_check").args
    marks = (item.get_closest_marker("guest_check") for item in request.session.items)
    selected = {mark.args[1].name: mark.args[1] for mark in marks if mark and mark.args[0] is guest}
    return guest.result(check, selected.values(), lambda: tmp_path_factory.mktemp("guest"))
