#!/bin/sh
# Written by `director install`. Runs director's hook, and exits 0 whatever happens.
binary=${DIRECTOR_BIN:-$(command -v director)}
if [ -z "$binary" ]; then
  binary="${0%/*}/../bin/director"
fi
if [ -z "${DIRECTOR_BIN:-}" ] && [ ! -x "$binary" ]; then
  exit 0
fi
"$binary" _hook @EVENT@ "$@"
status=$?

# A binary that fails cannot log that itself.
hub=${DIRECTOR_HUB:-$HOME/.director}
if [ "$status" -ne 0 ] && [ -d "$hub" ] && mkdir -p "$hub/health"; then
  printf '%s\t@EVENT@\tok=false\tsession=\t%s\n' "$(date -u +%Y-%m-%dT%H:%M:%SZ)" \
    "the hook binary ended with exit status $status; check DIRECTOR_BIN and PATH" >>"$hub/health/hook.log"
fi
exit 0
