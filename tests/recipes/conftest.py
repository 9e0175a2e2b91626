"""The recipes are not installed, so their tests import them from the checkout."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2]))
