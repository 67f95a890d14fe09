"""What the tests of the flame graph's page share."""
import pytest

import browser


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with browser.launch(tmp_path_factory.mktemp("chromium")) as launched:
        yield launched
