import sys

from nbwarden.launcher import main

sys.exit(main())
