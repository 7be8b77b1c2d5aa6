# shellcheck shell=bash
# Runs named steps to the end, and then lists them by outcome. For scripts/test, scripts/lint and .ci/run.

passed_steps=() skipped_steps=() failed_steps=()

# step NAME COMMAND...
step() {
  local name=$1 start=$SECONDS verdict
  echo "== $name"
  if "${@:2}"; then
    verdict=passed && passed_steps+=("$name")
  else
    verdict=FAILED && failed_steps+=("$name")
  fi
  echo "== $name $verdict in $((SECONDS - start)) s"
}

# step_if CHECK NEED NAME COMMAND...: a step that is skipped unless CHECK finds that the machine has what it needs.
# A calling script learns of that from the file that it names in SKIPPED_LOG.
step_if() {
  if "$1"; then
    step "${@:3}"
  else
    echo "== $3 skipped"
    skipped_steps+=("$3 (it needs $2)")
    echo "${skipped_steps[-1]}" >>"${SKIPPED_LOG:-/dev/null}"
  fi
}

# The script's last command, and so its status.
finish() {
  [ ${#passed_steps[@]} -eq 0 ] || printf 'passed: %s\n' "${passed_steps[@]}"
  [ ${#skipped_steps[@]} -eq 0 ] || printf 'skipped: %s\n' "${skipped_steps[@]}"
  [ ${#failed_steps[@]} -eq 0 ] && return
  printf 'FAILED: %s\n' "${failed_steps[@]}" >&2
  return 1
}
