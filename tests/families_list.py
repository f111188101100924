"""`python -m tests.families_list` writes the list by which the command names absent families."""

import json

from hatch_build import MEMBERS, pyproject

FILE = MEMBERS["cli"] / "src/voicehub_cli/families.json"


def listing():
    families = {
        model_type: {"extra": name, "models": project["description"].partition(", for VoiceHub")[0]}
        for name, folder in MEMBERS.items()
        for project in [pyproject(folder)["project"]]
        for model_type, target in project.get("entry-points", {}).get("voicehub", {}).items()
        if target.endswith(":FAMILY")
    }
    return json.dumps(families, indent=2, sort_keys=True) + "\n"


if __name__ == "__main__":
    FILE.write_text(listing(), "utf-8")
