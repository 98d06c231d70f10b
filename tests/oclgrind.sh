#!/usr/bin/env bash
# Runs the small kernel tests on Oclgrind's simulated device, and fails on any race or bad access.
set -euo pipefail
cd "$(dirname "$0")/.."
log=$(mktemp)
trap 'rm -f "$log"' EXIT

oclgrind --data-races --log "$log" .venv/bin/python -m pytest -q -m kernels "$@"
if [ -s "$log" ]; then
    head -n 60 "$log"
    exit 1
fi
