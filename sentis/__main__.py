import sys

from sentis.cli import main

sys.exit(main())
