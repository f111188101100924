"""The gateway's routes always run. The rest needs checkouts: see docs/guides/indextts.md."""

import os
import sys

from tests.docs import ROOT

sys.path.append(str(ROOT / "packages/indextts/tests"))

NEEDS = {
    "test_makers_classes.py": ["INDEXTTS_CHECKOUT"],
    "test_service_routes.py": ["OMNIRT_CHECKOUT"],
    "test_whole_service.py": ["INDEXTTS_CHECKOUT", "OMNIRT_CHECKOUT"],
}
collect_ignore = [name for name, needs in NEEDS.items() if not all(map(os.environ.get, needs))]

for variable, source in (("INDEXTTS_CHECKOUT", "."), ("OMNIRT_CHECKOUT", "src")):
    if checkout := os.environ.get(variable):
        sys.path.insert(0, f"{checkout}/{source}")


def pytest_terminal_summary(terminalreporter):
    for name in collect_ignore:
        terminalreporter.line(f"Not run: {name}, which needs {' and '.join(NEEDS[name])}.")
