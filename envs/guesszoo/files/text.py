"""Reads users' files, in the encodings that people save."""

import contextlib
import re
import stat
from pathlib import Path

from guesszoo.errors import InputError
from guesszoo.messages import plain

MAX_BYTES = 512 * 2**20
# What editors and spreadsheets write. Among all that chardet knows, a short file often fits a rare one better.
_ENCODINGS = (
    "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be mac-roman cp850 cp866 cp874 cp1250 cp1251 "
    "cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 iso8859-2 iso8859-5 koi8-r koi8-u gb18030 big5 cp932 euc-jp cp949"
)
# A few accents in English fit many encodings about equally, and these two are much the most common.
_HEAD_START = {"Windows-1252": 0.02, "MacRoman": 0.015}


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
    r"""A file's text, with no byte-order mark and with `\n` line ends."""
    return decode(read_bytes(path, limit), plain(path))[0]


def decode(data: bytes, name: str) -> tuple[str, str]:
    """The text of the file called `name`, and the encoding that it was in."""
    encoding = "UTF-8" if _is_utf8(data) else _detect(data, name)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        raise InputError(f"{name} is cut short or mixes encodings; save it as UTF-8") from None
    text = re.sub("\r\r?\n|\r", "\n", text.lstrip("\ufeff").removesuffix("\x1a"))  # DOS ends a file with Ctrl-Z
    if "\0" in text:
        raise InputError(f"{name} holds a zero byte, so it is damaged or is not a text file")
    return text, encoding


def _is_utf8(data: bytes) -> bool:
    with contextlib.suppress(UnicodeDecodeError):
        return "\0" not in data.decode()
    return False


def _detect(data: bytes, name: str) -> str:
    import chardet  # it takes a tenth of a second to load, and most files are UTF-8

    wide = b"\0" in data  # UTF-16, UTF-32, or no text at all
    lines = {} if wide else {number: line for number, line in enumerate(data.splitlines(), 1) if not line.isascii()}
    # No one encoding reads a file that is partly UTF-8. In others, a line is valid UTF-8 only by rare chance.
    if sum(map(_is_utf8, lines.values())) > len(lines) // 100:
        first = next(number for number, line in lines.items() if not _is_utf8(line))
        raise InputError(f"{name}, line {first}: not UTF-8, as other lines are; the file is damaged or mixes encodings")
    sample = data if wide else b"\n".join(lines.values())  # lines in plain English would outvote the others
    guesses = chardet.detect_all(sample, True, include_encodings=_ENCODINGS.split(), prefer_superset=True)
    best = max(guesses, key=lambda guess: guess["confidence"] + _HEAD_START.get(guess["encoding"] or "", 0))
    if best["encoding"] is None:
        raise InputError(f"{name} holds binary data ({best['mime_type']}), so it is damaged or is not a text file")
    return best["encoding"]


def unfenced(text: str) -> str:
    """Text without the Markdown code fence that it was pasted with. Lines keep their numbers."""
    opening = re.match(r"(\s*)```\w*(?=\n)", text)
    if opening is None or not text.rstrip().endswith("\n```"):
        return text
    return opening[1] + text.rstrip()[opening.end() : -len("```")]
