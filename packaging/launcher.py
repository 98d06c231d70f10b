"""The bundle's entry point."""

import runpy
import sys

from shrinklab.cli import main

# The device self-test runs in a child, `sys.executable -P -m MODULE INDEX`, and here that is this program.
SELF_TEST = ["-P", "-m", "shrinklab.opencl.selftest"]

if sys.argv[1:4] == SELF_TEST:
    del sys.argv[1:4]
    runpy.run_module(SELF_TEST[-1], run_name="__main__")
else:
    sys.exit(main())
