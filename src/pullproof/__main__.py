import sys

from pullproof.cli import main

sys.exit(main())
