"""A book's credits, cover and chapters, as each container stores them."""

import base64
import io
import struct
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import av

from voicehub import InvalidInputError
from voicehub.plugin import warn

_MAX_PIXELS = 64_000_000
# FFmpeg drops a picture that overflows FLAC's block of 16 MiB, with no error.
MAX_COVER_BYTES = 15 * 2**20
_FRONT_COVER = 3
# ID3's table of contents and MP4's chapter list each count in one byte.
_MOST_CHAPTERS = 255
_PIXELS = {"mjpeg": "yuvj420p", "png": "rgb24"}
_MEDIA_TYPES = {"mjpeg": b"image/jpeg", "png": b"image/png"}


@dataclass(frozen=True)
class ChapterMark:
    """A titled stretch of a book."""

    title: str
    #: In seconds.
    start: float
    end: float


class Cover:
    """An image for a book's tags, as JPEG or PNG. Another kind, or a huge one, is converted.

    Raises:
        InvalidInputError: `data` is not an image that can be read.
    """

    def __init__(self, data: bytes) -> None:
        limits = {
            "format_whitelist": "jpeg_pipe,png_pipe,webp_pipe,gif,gif_pipe,bmp_pipe,tiff_pipe",
            "max_pixels": str(_MAX_PIXELS),
        }
        try:
            with av.open(io.BytesIO(data), "r", options=limits) as file:
                self._codec = file.streams.video[0].codec_context.name
                frame = next(file.decode(video=0))
        except (av.FFmpegError, IndexError, StopIteration):
            raise InvalidInputError(
                "The cover is not a JPEG, PNG, WebP, GIF, BMP or TIFF image of up to 64 megapixels."
            ) from None
        self.data, self._size = data, (frame.width, frame.height)
        if self._codec not in _MEDIA_TYPES:
            self._encode(frame, "png")
        if len(self.data) > MAX_COVER_BYTES:
            self._encode(frame, "mjpeg")
        if len(self.data) > MAX_COVER_BYTES:
            raise InvalidInputError(
                f"The cover is over {MAX_COVER_BYTES >> 20} MiB, even as a JPEG."
            )

    @property
    def file(self) -> tuple[bytes, str]:
        """Its bytes, and their media type."""
        return self.data, _MEDIA_TYPES[self._codec].decode()

    def _encode(self, frame: av.VideoFrame, codec: str) -> None:
        encoder: Any = av.CodecContext.create(codec, "w")
        (encoder.width, encoder.height), encoder.pix_fmt = self._size, _PIXELS[codec]
        encoder.time_base = Fraction(1)
        encoder.qmax = 4  # JPEG's quality: 2 is the best, 31 the worst
        packets = encoder.encode(frame.reformat(format=_PIXELS[codec])) + encoder.encode(None)
        self._codec, self.data = codec, bytes(packets[0])

    def _add_to(self, book: Any) -> None:
        if book.format.name == "ogg":  # it has no picture streams, and takes FLAC's block as text
            kind = _MEDIA_TYPES[self._codec]
            block = struct.pack(">2I", _FRONT_COVER, len(kind)) + kind
            block += struct.pack(">6I", 0, *self._size, 24, 0, len(self.data)) + self.data
            book.metadata["METADATA_BLOCK_PICTURE"] = base64.b64encode(block).decode()
            return
        stream = book.add_stream(self._codec)
        stream.codec_context.width, stream.codec_context.height = self._size
        stream.codec_context.pix_fmt = _PIXELS[self._codec]
        stream.disposition = av.stream.Disposition.attached_pic
        stream.metadata["comment"] = "Cover (front)"
        packet = av.Packet(self.data)
        packet.stream, packet.pts, packet.dts, packet.time_base = stream, 0, 0, Fraction(1)
        book.mux(packet)


@dataclass(frozen=True, kw_only=True)
class Credits:
    """What a file says of its book. What is empty is left out."""

    #: The book's title, which may differ from that of a chapter's file.
    album: str = ""
    author: str = ""
    narrator: str = ""
    date: str = ""
    #: A tag such as "en" or "pt-BR".
    language: str = ""
    #: This file's number, and how many the book has.
    track: tuple[int, int] | None = None
    cover: Cover | None = None


def tag(book: Any, title: str, credits: Credits, chapters: Sequence[ChapterMark]) -> None:
    """Call this once the audio stream is set up, and before it has a packet."""
    tags = {
        "title": title,
        "album": credits.album,
        "artist": credits.author,
        "album_artist": credits.author,
        "composer": credits.narrator,  # where audiobook players look for the narrator
        "date": credits.date,
        "language": _three_letters(credits.language),
        "track": "/".join(map(str, credits.track or ())),
    }
    book.metadata.update({name: _one_line(value) for name, value in tags.items() if value})
    if tags["language"]:  # MP4 keeps it only with the stream
        book.streams.audio[0].metadata["language"] = tags["language"]
    _add_chapters(book, chapters)
    if credits.cover:
        credits.cover._add_to(book)


def _three_letters(language: str) -> str:
    if language:
        import langcodes

        with suppress(ValueError, LookupError):
            return langcodes.Language.get(language).to_alpha3()
    return ""


def _add_chapters(book: Any, chapters: Sequence[ChapterMark]) -> None:
    if book.format.name in ("flac", "ogg"):  # as Vorbis comments, which FLAC's muxer leaves out
        for number, chapter in enumerate(chapters):
            seconds, thousandths = divmod(round(chapter.start * 1000), 1000)
            time = (
                f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{thousandths:03}"
            )
            book.metadata[f"CHAPTER{number:03}"] = time
            book.metadata[f"CHAPTER{number:03}NAME"] = _one_line(chapter.title)
        return
    if len(chapters) > _MOST_CHAPTERS:
        warn(
            f"Some players show at most {_MOST_CHAPTERS} of this file's {len(chapters)} chapters. "
            "Write a file for each chapter instead."
        )
    book.set_chapters(
        [
            {
                "id": number,
                "start": round(chapter.start * 1000),
                "end": round(chapter.end * 1000),
                "time_base": Fraction(1, 1000),
                "metadata": {"title": _one_line(chapter.title)},
            }
            for number, chapter in enumerate(chapters)
        ]
    )


def _one_line(title: str) -> str:
    """MP4's chapter list holds 255 bytes of a title, and would cut it inside a character."""
    text = " ".join(title.replace("\0", " ").split())
    return text.encode(errors="replace")[:255].decode(errors="ignore")
