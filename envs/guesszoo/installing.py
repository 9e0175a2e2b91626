"""The command that installs an extra, however guesszoo itself was installed."""

import importlib.metadata
import importlib.util
import re
from pathlib import Path


def checkout() -> Path | None:
    """The source tree that guesszoo runs from, if it does."""
    floor = Path(__file__).resolve().parents[1]
    return floor.parent if floor.name == "envs" and (floor.parent / "pyproject.toml").is_file() else None


def install_command(extra: str) -> str:
    pip = "pip" if importlib.util.find_spec("pip") else "uv pip"  # uv leaves pip out of its environments
    if root := checkout():
        return f'{pip} install -e "{"." if root == Path.cwd() else root}[{extra}]"'
    # By their own names, since an index that is asked for "guesszoo" may offer somebody else's package.
    return " ".join([f"{pip} install", *(f'"{need}"' for need in _needs(extra) or [f"guesszoo[{extra}]"])])


def _needs(extra: str) -> list[str]:
    try:
        declared = importlib.metadata.requires("guesszoo") or []
    except importlib.metadata.PackageNotFoundError:
        return []
    return [need.partition(";")[0].strip() for need in declared if re.search(f"extra == ['\"]{extra}['\"]", need)]
