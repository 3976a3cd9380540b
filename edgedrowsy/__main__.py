import sys

from edgedrowsy.cli import main

sys.exit(main())
