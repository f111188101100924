"""Server-sent events, from reads of any size."""


class EventParser:
    """Gives the data of each event. Names are dropped: the engines repeat them in the data."""

    def __init__(self) -> None:
        self._line = bytearray()
        self._data: list[bytes] = []
        self._after_cr = False

    def feed(self, data: bytes) -> list[bytes]:
        if not data:
            return []
        skip = self._after_cr and data.startswith(b"\n")  # a CRLF that two reads divided
        self._after_cr = data.endswith(b"\r")
        events = []
        for part in data[skip:].splitlines(keepends=True):
            self._line += part
            if not part.endswith((b"\n", b"\r")):
                break
            line = bytes(self._line).rstrip(b"\r\n").removeprefix(b"\xef\xbb\xbf")
            self._line.clear()
            if line.startswith(b"data:"):
                self._data.append(line[5:].removeprefix(b" "))
            elif not line and self._data:
                events.append(b"\n".join(self._data))
                self._data.clear()
        return events

    def finish(self) -> list[bytes]:
        """The last event, if its line is whole and only the blank line after it is missing."""
        return [] if self._line else self.feed(b"\n\n")
