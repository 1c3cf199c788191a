"""`python -m numeric.cli`, for when the command is not on the path."""

from numeric.cli import main

raise SystemExit(main())
