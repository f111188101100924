"""Plain text, in which nothing is a mark."""

from voicehub_text.traced import Event, Traced


class PlainReader:
    """Passes the text on as it is."""

    def __init__(self) -> None:
        self._offset = 0

    def feed(self, text: str) -> list[Event]:
        """What can be said of the text so far."""
        self._offset += len(text)
        return [Traced.copy(text, self._offset - len(text))]

    def flush(self) -> list[Event]:
        """Nothing is ever held."""
        return []

    finish = flush
