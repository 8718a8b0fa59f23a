# >>> director gate: to remove it, delete this block, including both marker lines
# Repos can share a hook. Only one in which `director gate --install` has run has this setting.
if director_binary=$(git config --local --get director.gateBinary); then
  if [ ! -x "$director_binary" ]; then
    director_binary=director
  fi
  director_ref_updates=$(cat)
  director_status=0
  printf '%s\n' "$director_ref_updates" | "$director_binary" gate --pre-push || director_status=$?
  if [ "$director_status" -eq 1 ]; then
    exit 1
  elif [ "$director_status" -ne 0 ]; then
    echo "director: the gate was skipped, because $director_binary exited with status $director_status" >&2
  fi
  # Restores standard input for the rest of the hook.
  if [ -n "$director_ref_updates" ]; then
    exec <<DIRECTOR_REF_UPDATES
$director_ref_updates
DIRECTOR_REF_UPDATES
  fi
fi
# <<< director gate
