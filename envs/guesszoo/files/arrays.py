"""Arrays in a safetensors file, with versioned JSON in its header and a checksum over both."""

import hashlib
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from guesszoo.errors import InputError
from guesszoo.files.atomic import check_version, write_atomic
from guesszoo.messages import plain

_CHECKSUM = "_sha256"  # the name of one more array, which files from version 0.1 lack
_DTYPES = {"BOOL", "F16", "F32", "F64", *(f"{sign}{bits}" for sign in "IU" for bits in (8, 16, 32, 64))}


def write_arrays(path: Path, kind: str, version: int, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    """Write the whole file or, if interrupted, leave the old one."""
    text = json.dumps({"format": f"guesszoo-{kind}", "version": version, **header}, default=_as_json)
    stored = {name: np.require(array, requirements="C") for name, array in arrays.items()}
    write_atomic(path, safetensors.numpy.save(stored | {_CHECKSUM: _checksum(text, stored)}, {"guesszoo": text}))


def read_arrays(path: Path, kind: str, version: int) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The header and the arrays of a `kind` of at most `version`."""
    where = plain(path)
    try:
        with safetensors.safe_open(path, "numpy") as file:
            text, names = file.metadata()["guesszoo"], list(file.keys())
            document = check_version(json.loads(text), kind, version, where)
            if odd := {file.get_slice(name).get_dtype() for name in names} - _DTYPES:
                raise InputError(f"{where} holds numbers of the type {plain(min(odd))}; save them as float32")
            arrays = {name: file.get_tensor(name) for name in names}
    except InputError:
        raise
    except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError, RecursionError) as error:
        damaged = f"is damaged or is not a guesszoo {kind} ({plain(error)})"
        raise InputError(f"{where} {_what_else(path) or damaged}") from None
    if (stored := arrays.pop(_CHECKSUM, None)) is not None and not np.array_equal(stored, _checksum(text, arrays)):
        raise InputError(f"{where} is damaged: its contents do not match its checksum. Restore it from a copy")
    return document, arrays


def _as_json(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Path):
        return str(value)
    raise InputError(f"a {type(value).__name__} cannot be stored beside arrays; use numbers, text, lists and dicts")


def _checksum(text: str, arrays: Mapping[str, NDArray[Any]]) -> NDArray[np.uint8]:
    digest = hashlib.sha256(text.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.name} {array.shape}".encode() + array.tobytes())
    return np.frombuffer(digest.digest(), np.uint8)


def _what_else(path: Path) -> str:
    """What a sound file of another library is."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    except (OSError, ValueError, zipfile.BadZipFile):
        return ""
    if "policy.pth" in names:
        return (
            "is a Stable-Baselines3 model, and opening one runs its code. Name the run folder that it lies in; or load "
            "it yourself, and turn it into an agent file with guesszoo_training.export_sb3"
        )
    if any(name.endswith("data.pkl") for name in names):
        return "is a torch file, and opening one can run its code. Load it yourself, and export the network as .onnx"
    return "is a zip archive; unpack it first"
