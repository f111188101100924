"""`check="auto"`, among checkers that plugins offer."""

import pytest

from voicehub import OptionalDependencyError
from voicehub._contract import checker as contract
from voicehub.internal import get_checker
from voicehub.plugin import Verdict


class Echo:
    def __init__(self, model):
        self.model = model

    def check(self, audio, text, language):
        return Verdict(True, f"{self.model} {language}")


@pytest.fixture(autouse=True)
def plugins(monkeypatch):
    def call_hook(spec, language=None, **_):
        if spec is contract.voicehub_checkers:
            return [{"narrow": lambda model="n": Echo(model)}, {"wide": lambda: Echo("w")}]
        return [{"narrow": 2 * (language == "en")}, {"wide": language != "tlh"}]

    monkeypatch.setattr(contract, "call_hook", call_hook)
    yield
    contract._cached.cache_clear()


def test_each_take_goes_to_the_checker_that_suits_its_language():
    auto, english = get_checker("auto"), get_checker("auto", language="en")
    heard = [
        c.check(None, "Hi.", code).heard for c in (auto, english) for code in ("en", "de", None)
    ]
    assert heard == ["n en", "w de", "w None", "n en", "w de", "n en"]
    assert repr(auto) == "AutoChecker(language=None)"  # job folders store it


def test_a_language_that_no_checker_knows_is_not_passed():
    with pytest.raises(OptionalDependencyError, match="knows tlh"):
        get_checker("auto").check(None, "Qapla'", "tlh")


def test_a_name_may_carry_the_model():
    assert get_checker(r"narrow:C:\models\ctc").model == r"C:\models\ctc"
