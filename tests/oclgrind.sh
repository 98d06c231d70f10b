#!/usr/bin/env bash
# Runs the small kernel tests on Oclgrind's simulated device, and fails on any race or bad access.
set -euo pipefail
cd "$(dirname "$0")/.."
log=$(mktemp)
trap 'rm -f "$log"' EXIT

# Oclgrind reports on standard error, naming the kernel each time, and leaves the exit status alone.
oclgrind --data-races .venv/bin/python -m pytest -q -s -m kernels "$@" 2>"$log"
if grep -q -e 'Kernel:' -e 'OCLGRIND FATAL' "$log"; then
    head -n 60 "$log"
    exit 1
fi
