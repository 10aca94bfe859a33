#!/bin/sh
# The smallest agent there is: a fixed list of commands, with taskpost's generic hook around each.

# Shows what the hook has for the model. Fails when the hook says "do not run it".
hook() {
  text=$(taskpost hook generic "$@" --pid $$ 2>/dev/null)
  verdict=$?
  [ -z "$text" ] || printf '\033[33m%s\033[0m\n' "$text"
  return $verdict
}

tool() {
  printf '\n\033[1m> %s\033[0m\n' "$*"
  if hook before-tool --tool "$1"; then
    "$@"
    hook after-tool
  fi
}

hook start
hook prompt
tool run-tests
tool taskpost ack --all
tool build-app
tool migrate-db --drop-column price
hook turn-end
printf '\nI will leave the schema as it is.\n'
read -r _
