# shellcheck shell=bash
# Runs named steps to the end, and then lists those that failed. For scripts/test, scripts/lint and .ci/run.

failed_steps=()

# step NAME COMMAND...
step() {
  local name=$1 start=$SECONDS verdict=passed
  echo "== $name"
  "${@:2}" || { verdict=FAILED && failed_steps+=("$name"); }
  echo "== $name $verdict in $((SECONDS - start)) s"
}

# The script's last command, and so its status.
finish() {
  [ ${#failed_steps[@]} -eq 0 ] && return
  printf 'FAILED: %s\n' "${failed_steps[@]}" >&2
  return 1
}
