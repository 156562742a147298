"""Turns bytes into text, however an editor saved them."""

import codecs
import contextlib
import re
import unicodedata
from dataclasses import dataclass

from cortex.limits import DOCUMENT
from cortex.problems import Unreadable

# Amid much English, a few words of Polish would count for nothing. So only they are judged.
_NOT_PLAIN = rb'[^\n"\x80-\xff]{0,16}(?:[\x80-\xff][^\n"\x80-\xff]{0,16})++'
_OTHER_SCRIPTS = ("big5hkscs", "gb18030", "cp949", "cp874", "cp1251", "cp1253", "cp1255", "cp1256")
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


@dataclass(frozen=True, slots=True)
class Decoded:
    """Text with its own line ends, and what it takes to save it the same way."""

    text: str
    encoding: str
    has_mark: bool = False

    def encode(self, text: str) -> bytes:
        return ("\ufeff" * self.has_mark + text).encode(self.encoding)


def decode(data: bytes) -> Decoded:
    """Raises Unreadable for a binary file."""
    # Valid UTF-8 is never put to the guess, since hashes rest on how it is read.
    with contextlib.suppress(UnicodeDecodeError):
        if b"\0" not in data:
            text = data.decode()
            return Decoded(text.removeprefix("\ufeff"), "utf-8", text.startswith("\ufeff"))
    encoding = _detected(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as fault:
        message, line = f"the file mixes {encoding} with another encoding", fault.start
        raise _not_text(message, data.count(b"\n", 0, line) + 1) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise _not_text("the file has a NUL character, as binary files do", line)
    return Decoded(text.removeprefix("\ufeff"), encoding, text.startswith("\ufeff"))


def _detected(data: bytes) -> str:
    import chardet

    telling = re.findall(_NOT_PLAIN, data[:2_000_000])
    # "25°C" is also Big5, and "·" a Thai letter. No text in those has all its high bytes apart.
    is_dense = re.search(rb"[\x80-\xff]{2}", data)
    guesses = chardet.detect_all(
        data if b"\0" in data else b"\n".join(telling) or data,
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=["koi8-r", "koi8-u", *(() if is_dense else _OTHER_SCRIPTS)],
        prefer_superset=True,
        compat_names=False,
    )
    # Windows-1252 is by far the likeliest, so it wins a close call.
    best = max(guesses, key=lambda g: g["confidence"] + 0.03 * (g["encoding"] == "cp1252"))
    if best["encoding"] is None:
        raise _not_text(f"the file is binary ({best['mime_type']}), and not text", 1)
    name = codecs.lookup(best["encoding"]).name.removesuffix("-sig")
    # Naming the byte order keeps it when the file is saved again.
    return f"{name}-{'le' if data[0] == 0xFF else 'be'}" if name in ("utf-16", "utf-32") else name


def decode_document(data: bytes) -> Decoded:
    DOCUMENT.check(len(data))
    return decode(data)


def unix_lines(text: str) -> str:
    if "\r" not in text:
        return text
    # A file converted twice ends its lines in CR CR LF.
    *ended, last = text.split("\n")
    return "\n".join([*(line.rstrip("\r") for line in ended), last]).replace("\r", "\n")


def composed(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def as_text(data: bytes) -> str | None:
    """A side file's text with Unix line ends in normal form C, or None for a binary file.

    Digests rest on which files count as binary, so that is not left to a library's next version.
    """
    if data.startswith(b"%PDF-") or (b"\0" in data and not data.startswith(_WIDE_MARKS)):
        return None
    try:
        decoded = decode(data)
    except Unreadable:
        return None
    if not decoded.encoding.startswith("utf") and _BINARY.search(data):
        return None
    return composed(unix_lines(decoded.text))


def _not_text(message: str, line: int) -> Unreadable:
    return Unreadable("unreadable-file", message, line, "Save its text as UTF-8.")
