"""The live picture, its recording and the warning sounds. Needs the `view` extra."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # It would corrupt `--jsonl -`.
