"""``python -m privnb``: the ``privnb`` command."""

import sys

from privnb.lab._cli import main

if __name__ == "__main__":
    sys.exit(main())
