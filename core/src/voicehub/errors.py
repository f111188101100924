"""Every error and warning that VoiceHub raises on purpose.

Problems with the caller's own files stay the `OSError`s that Python gives them.
"""

from voicehub._types import Samples, Verdict


class VoiceHubError(Exception):
    """The base class of VoiceHub's errors."""

    #: The option at fault, under its canonical name, where it is one alone.
    option: str | None = None


class VoiceHubWarning(UserWarning):
    """All of the speech is there, but it may not sound as you meant."""


class InvalidInputError(ValueError, VoiceHubError):
    """A text, clip, setting or config file that no engine could use."""


class NothingToSayError(InvalidInputError):
    """The text has no letter or digit, once its markup is taken out, and no pause."""


class UnknownModelError(ValueError, VoiceHubError):
    """No installed plugin provides this model type or claims this checkpoint."""


class OptionalDependencyError(ImportError, VoiceHubError):
    """The feature needs a package that is not installed."""


class PluginError(ImportError, VoiceHubError):
    """The plugin that was asked for is installed, but cannot be loaded."""


class LLMBackendError(VoiceHubError):
    """The base of errors that concern a backend."""


class LLMBackendCompatibilityError(ValueError, LLMBackendError):
    """This family on this backend would refuse or ignore the request. Nothing was spoken."""


class LLMBackendRequestError(RuntimeError, LLMBackendError):
    """The engine failed, or what it sent is not the speech that was asked for."""

    #: Audio that arrived before the failure and was not handed over, and its rate.
    audio: "Samples | None" = None
    sample_rate: int | None = None
    #: The part of the text that failed. Everything before it was spoken whole.
    span: tuple[int, int] | None = None
    #: True when a stream already handed over audio of `span`, which is then not to be trusted.
    discard: bool = False
    #: How many more requests were made than there were pieces.
    retries: int = 0

    def __init__(
        self, message: str, *, status_code: int | None = None, retry_after: float | None = None
    ) -> None:
        super().__init__(message)
        self.status_code = status_code
        #: The least wait in seconds before trying again; None when trying again is futile.
        self.retry_after = retry_after


class LLMBackendTimeoutError(LLMBackendRequestError):
    """The request outlasted the configured `timeout`."""


class CutReplyError(LLMBackendRequestError):
    """The reply broke off: its connection or its stream of events ended early."""


class BadTakeError(LLMBackendRequestError):
    """The engine works, but this take is not the speech of its text. Another may be."""


class TruncatedSpeechError(BadTakeError):
    """The engine stopped before the end of the text."""


class MissingSpeechError(BadTakeError):
    """The engine answered with silence, hiss, or far too little sound for the text."""


class GarbledSpeechError(BadTakeError):
    """The model's tokens are out of step with its codec, and would decode to noise."""


class RunawaySpeechError(BadTakeError):
    """The engine made far more audio than the text can need."""


class WrongWordsError(BadTakeError):
    """A checker heard something other than the text."""

    verdict: Verdict
