"""Run the command line as ``python -m cheeger``."""

from cheeger.cli.app import main

if __name__ == "__main__":
    main()
