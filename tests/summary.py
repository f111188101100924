"""`python -m tests.summary FOLDER` adds up the sessions' JUnit files, in pytest's own words."""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

OUTCOMES = {"failure": "failed", "error": "error", "skipped": "skipped"}


def summary(folder):
    counts, lines, seconds = Counter(), [], 0
    for file in sorted(folder.glob("*.xml")):
        suite = ElementTree.parse(file).find("testsuite")
        seconds += float(suite.get("time"))
        for case in suite.iter("testcase"):
            outcome = next((OUTCOMES[part.tag] for part in case if part.tag in OUTCOMES), "passed")
            counts[outcome] += 1
            if outcome in ("failed", "error"):
                test = f"{case.get('classname')}::{case.get('name')}"
                lines.append(f"{outcome.upper()} {test} - in {file.stem}")
    totals = [f"{counts[o]} {o}" for o in ("failed", "passed", "skipped", "error") if counts[o]]
    closing = f" {', '.join(totals) or 'no tests ran'} in {seconds:.2f}s "
    return "\n".join([*lines, closing.center(80, "=")])


if __name__ == "__main__":
    print(summary(Path(sys.argv[1])))
