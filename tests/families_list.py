"""`python -m tests.families_list` writes the list by which the command names absent families."""

import json

from hatch_build import MEMBERS, pyproject

from voicehub import list_llm_backend_support

FILE = MEMBERS["cli"] / "src/voicehub_cli/families.json"


def extra(folder, model_type):
    """The least that lets the family speak: with no engine, that includes its makers' code."""
    extras = [record.extra for record in list_llm_backend_support(model_type=model_type)]
    return extras[0] if all(extras) else folder


def listing():
    families = {
        model_type: {
            "extra": extra(name, model_type),
            "models": project["description"].partition(", for VoiceHub")[0],
        }
        for name, folder in MEMBERS.items()
        for project in [pyproject(folder)["project"]]
        for model_type, target in project.get("entry-points", {}).get("voicehub", {}).items()
        if target.endswith(":FAMILY")
    }
    return json.dumps(families, indent=2, sort_keys=True) + "\n"


if __name__ == "__main__":
    FILE.write_text(listing(), "utf-8")
