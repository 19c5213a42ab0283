#!/usr/bin/env bash
# Installs this checkout of Tabwright. AMLB's shared script would reuse AMLB's own Python, which may be
# older than 3.15, so uv makes the environment. AMLB's helpers run in it too, and import pip and ruamel.yaml.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
uv venv --clear --python ">=3.15" "$here/venv"
uv pip install --python "$here/venv" "$here/../../../.." pip ruamel.yaml
