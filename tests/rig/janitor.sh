#!/bin/sh
# Waits until stdin closes, then clears up the world at $1. A world that ends in good order ends
# its janitor first, so this runs only after a test or the demo was killed.
read -r _
for _ in 1 2; do
  ps axeww -o pid= -o command= | while read -r pid described; do
    case "$described " in *" HOME=$1/home "*) kill -9 "$pid" ;; esac
  done
  sleep 1
done
rm -rf "$1"
