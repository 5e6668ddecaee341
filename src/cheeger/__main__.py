"""The ``cheeger`` program, which also runs as ``python -m cheeger``."""

import gc
import sys


def main() -> None:
    """Run the command line. Ctrl-C ends it quietly even while it loads."""
    try:
        from cheeger.cli import app

        app.main()
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # or else Python would search all of Numba's objects for garbage as it exits


if __name__ == "__main__":
    main()
