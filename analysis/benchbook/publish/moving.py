"""Moves a finished site into place.

It runs as a process of its own, so that killing the command cannot leave half of each site. It is
started without site-packages, and may import only the standard library.
"""

import contextlib
import json
import sys
from pathlib import Path


def main() -> None:
    plan = json.loads(Path(sys.argv[1]).read_text("utf-8"))
    try:
        for source, target in plan["moves"]:
            Path(source).replace(target)
    except OSError as error:
        sys.exit(error.strerror)
    for stale in plan["removals"]:
        with contextlib.suppress(OSError):
            Path(stale).unlink()


if __name__ == "__main__":
    main()
