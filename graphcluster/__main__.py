"""Run the command line as `python -m graphcluster`."""

import sys

from graphcluster.cli import main

if __name__ == "__main__":
    sys.exit(main())
