#!/bin/sh
# Records a few events in a temporary hub, then prints the digest, the brief, the status and the board.
# usage: ./demo.sh [BINARY]      Without BINARY, it builds a debug binary first.
set -eu

if [ $# -eq 0 ]; then
  cd "$(dirname "$0")"
  cargo build --locked --package director
  binary=${CARGO_TARGET_DIR:-target}/debug/director
else
  binary=$1
fi
# The path must be absolute, because the working directory changes below.
binary=$(cd "$(dirname "$binary")" && pwd)/$(basename "$binary")

temp_home=$(mktemp -d)
trap 'rm -rf "$temp_home"' EXIT

# A cleared environment keeps the demo away from the user's hub and git configuration.
run_isolated() {
  env -i HOME="$temp_home" PATH="$PATH" "$@"
}

run_director() {
  printf '\n$ director %s\n' "$*"
  run_isolated "$binary" "$@"
}

run_isolated git init --quiet --initial-branch main "$temp_home/shop"
cd "$temp_home/shop"
run_isolated git remote add origin https://git.example/acme/shop.git

run_director adopt
printf 'Goal: take orders online by spring.\nRisk line: anything that charges a card.\n' | run_director charter --set
run_director emit --type decision --area api "Page the orders by cursor, because offsets skip rows"
run_director emit --type open-item --area db "Add an index on orders.created_at"
run_director emit --type open-item --risk escalate "Which tax provider do we sign with?"
run_director emit --type handoff --stage beta --next "backfill old orders" \
  "Cursor paging is merged. Next: backfill old orders"
run_director render --verify
run_director brief
run_director status
run_director board
