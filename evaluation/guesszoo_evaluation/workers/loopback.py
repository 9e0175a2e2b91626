"""A Ray that listens and talks on this machine's loopback address only."""

import atexit
import os
import site
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

from guesszoo.errors import require


@cache
def _home() -> tempfile.TemporaryDirectory[str]:
    """The nodes' home folder. One serves the whole process, since Ray remembers the token that it saves there."""
    home = tempfile.TemporaryDirectory(prefix="guesszoo-ray-")
    atexit.register(home.cleanup)
    # Even with usage reports off, Ray asks the cloud metadata addresses unless it finds this file at home.
    Path(home.name, "ray_bootstrap_config.yaml").write_text("{}\n", encoding="utf-8")
    return home


@contextmanager
def loopback_ray(**options: Any) -> Iterator[None]:
    """Run a new Ray on this machine for the length of the block. `options` go to `ray.init`."""
    ray = require("ray", "ray")
    settings = {
        "HOME": _home().name,
        "USERPROFILE": _home().name,
        "PYTHONUSERBASE": site.getuserbase(),  # so that `pip install --user` survives the change of home
        "RAY_USAGE_STATS_ENABLED": "0",
        # `ray start` reports that reports are off; this sends that to a closed local port.
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:0/",
        # Despite its name it holds on Linux too: no look-up of the outward address, and no listening there.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
    # Ray reads that last setting on import, which may have happened already. It stays off, as the nodes outlive us.
    constants: Any = require("ray._private.ray_constants", "ray")
    constants.ENABLE_RAY_CLUSTER = False
    with patch.dict(os.environ, settings):
        ray.init(address="local", include_dashboard=False, **options)
    try:
        yield
    finally:
        ray.shutdown()
