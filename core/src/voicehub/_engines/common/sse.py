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
        events, data, start = [], data[skip:], 0
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        while (end := data.find(b"\n", start)) >= 0:  # `splitlines` is many times slower
            line, start = data[start:end], end + 1
            if self._line:
                line, self._line = bytes(self._line) + line, bytearray()
            line = line.removeprefix(b"\xef\xbb\xbf")
            if line.startswith(b"data:"):
                self._data.append(line[5:].removeprefix(b" "))
            elif not line and self._data:
                events.append(b"\n".join(self._data))
                self._data.clear()
        self._line += data[start:]
        return events

    def finish(self) -> list[bytes]:
        """The last event, if its line is whole and only the blank line after it is missing."""
        return [] if self._line else self.feed(b"\n\n")
