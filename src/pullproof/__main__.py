import os
import sys

# `python -m` puts the current folder first, and that may hold a pull request's own `click.py`.
if sys.path[0] in ("", os.getcwd()):
    del sys.path[0]

from pullproof.cli import main

sys.exit(main())
