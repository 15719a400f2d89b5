#!/usr/bin/env bash
# generate.sh BINARY: writes the format 1 fixtures. BINARY must be built from the commit 322dabe.
set -euo pipefail
binary=$(realpath "$1")
fixtures=$(realpath "$(dirname "$0")")
work_directory=$(mktemp -d)
trap 'rm -rf "$work_directory"' EXIT
cd "$work_directory"

overlay() { cp -R "$fixtures/$1/." .; }
expect_failure() { if "$@"; then exit 1; fi; }
save_database() { gzip -9 --no-name <archive.duckdb >"$fixtures/$1.duckdb.gz"; }

overlay project
overlay days/1
"$binary" build --now 2030-01-01
# The second run fails in VISITS, and loads every other node.
overlay days/2
expect_failure "$binary" run --now 2030-01-03 --param channel=shop
overlay planned
"$binary" plan --out "$fixtures/plan.json"
save_database loaded

# The deploy renames a column of HISTORY, then fails while it copies VISITS.
overlay interrupted
expect_failure "$binary" deploy --param rate=none
save_database interrupted

# Each table of this project stores a key from a cast that drops a UTC offset.
mkdir offsets
cd offsets
overlay offsets
"$binary" build --now 2030-01-02
save_database offsets
