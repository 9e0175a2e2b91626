"""Reads users' files, in the encodings that people save."""

import codecs
import re
import stat
from pathlib import Path

from guesszoo.errors import InputError
from guesszoo.messages import plain

MAX_BYTES = 512 * 2**20

# UTF-32 first: its little-endian mark starts with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "UTF-32-LE"),
    (codecs.BOM_UTF32_BE, "UTF-32-BE"),
    (codecs.BOM_UTF16_LE, "UTF-16-LE"),
    (codecs.BOM_UTF16_BE, "UTF-16-BE"),
    (codecs.BOM_UTF8, "UTF-8"),
)
_SIGNATURES = {
    b"PK\x03\x04": "a zip archive or an office document",
    b"\x1f\x8b": "a gzip archive; unpack it first",
    b"\xd0\xcf\x11\xe0": "an old or password-protected office document; save it as .xlsx or CSV",
    b"%PDF-": "a PDF document",
    b"\x89PNG": "a picture",
}
_BINARY = re.compile("[\x01-\x06\x0e-\x1a\x1c-\x1f]")


def read_bytes(path: str | Path, limit: int = MAX_BYTES) -> bytes:
    """A whole file of at most `limit` bytes."""
    name = plain(path)
    try:
        file = Path(path).expanduser()
        status = file.stat()
        if stat.S_ISDIR(status.st_mode):
            problem = "is a folder, not a file"
        elif not stat.S_ISREG(status.st_mode):
            problem = "is a device or a pipe, not a file"
        elif status.st_size > limit:
            problem = f"is too large: {status.st_size:,} bytes, and the limit is {limit:,}"
        else:
            return file.read_bytes()
    except FileNotFoundError:
        raise InputError(f"{name}: no such file") from None
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror}") from None
    except (ValueError, RuntimeError):
        raise InputError(f"{name}: not a possible file name") from None
    raise InputError(f"{name} {problem}")


def read_text(path: str | Path, limit: int = MAX_BYTES) -> str:
    r"""A file in UTF-8, UTF-16, UTF-32 or Windows-1252, with no byte-order mark and `\n` line ends."""
    return decode(read_bytes(path, limit), plain(path))[0]


def decode(data: bytes, name: str) -> tuple[str, str]:
    """The text of the file called `name`, and the encoding that it was in."""
    for signature, kind in _SIGNATURES.items():
        if data.startswith(signature):
            raise InputError(f"{name} is not a text file: it looks like {kind}")
    declared = next((encoding for mark, encoding in _MARKS if data.startswith(mark)), None)
    encoding = declared or _wide_encoding(data[:4096]) or "UTF-8"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        _refuse_binary(data[:4096].decode(encoding, "replace"), name)
        # Text that is partly good UTF-8 is damaged or spliced; Windows-1252 would garble that part.
        if declared or encoding != "UTF-8" or _partly_utf8(data):
            raise _undecodable(data, error, encoding, name) from None
        encoding = "Windows-1252"
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError as second:
            raise _undecodable(data, second, "UTF-8 or Windows-1252", name) from None
    text = text.lstrip("\ufeff").removesuffix("\x1a")  # DOS programs end a file with Ctrl-Z
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    _refuse_binary(text, name)
    return text, encoding


def unfenced(text: str) -> str:
    """Text without the Markdown code fence that it was pasted with. Lines keep their numbers."""
    opening = re.match(r"(\s*)```\w*(?=\n)", text)
    if opening is None or not text.rstrip().endswith("\n```"):
        return text
    return opening[1] + text.rstrip()[opening.end() : -len("```")]


def _wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32 without a mark, told by where the zero bytes of ASCII characters fall."""
    if b"\0" not in head:
        return None
    zeros = tuple(2 * head[start::4].count(0) > len(head[start::4]) for start in range(4))
    return {
        (False, True, True, True): "UTF-32-LE",
        (True, True, True, False): "UTF-32-BE",
        (False, True, False, True): "UTF-16-LE",
        (True, False, True, False): "UTF-16-BE",
    }.get((zeros[0], zeros[1], zeros[2], zeros[3]))


def _partly_utf8(data: bytes) -> bool:
    # Only pairs that Windows-1252 text has no use for: a capital A with an accent, then a symbol.
    return re.search(rb"[\xc2\xc3\xc5][\x80-\xbf]|\xe2[\x80-\x88][\x80-\xbf]", data) is not None


def _refuse_binary(text: str, name: str) -> None:
    head = text[:4096]
    if len(_BINARY.findall(head)) + head.count("\0") > 4 + len(head) // 25:
        raise InputError(f"{name} is not a text file: it holds binary data")
    if (zero := text.find("\0")) >= 0:
        line = text.count("\n", 0, zero) + 1
        raise InputError(f"{name}, line {line}: a zero byte; the file is damaged or is not a text file")


def _undecodable(data: bytes, error: UnicodeDecodeError, expected: str, name: str) -> InputError:
    line = data.count(b"\n", 0, error.start) + 1
    return InputError(
        f"{name}, line {line}: bytes that are not {expected}; the file is cut short, mixes encodings "
        "or is not a text file. Save it as UTF-8"
    )
