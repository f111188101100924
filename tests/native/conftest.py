import os
import warnings
from functools import cache
from importlib import import_module

import pytest

os.environ["HF_HUB_OFFLINE"] = "1"
pytest.register_assert_rewrite("tests.native.promises")


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A family's tiny checkpoint, in a folder whose name tells nothing about it."""

    @cache
    def saved(family, **variant):
        with warnings.catch_warnings(action="ignore"):  # the makers' code has its own
            save = import_module(f"tests.native.tiny.{family}").save
            return save(tmp_path_factory.mktemp("tiny"), **variant)

    return saved
