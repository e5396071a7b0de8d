"""`python -m penjing.cli`, which is how torchrun and Accelerate start a command."""

import sys

from .main import main

sys.exit(main())
