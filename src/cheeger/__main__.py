"""The ``cheeger`` program, which also runs as ``python -m cheeger``."""

import sys


def main() -> None:
    """Run the command line. Ctrl-C ends it quietly even while it loads."""
    try:
        from cheeger.cli import app

        app.main()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
