# shellcheck shell=bash
# A new user's first minutes, run by scripts/check-release in an empty home folder.
set -euo pipefail

# expect TEXT COMMAND...
expect() {
  local wanted=$1 said
  shift
  said=$("$@" 2>&1 </dev/null) || true
  if [[ $said != *"$wanted"* ]]; then
    printf 'error: expected "%s" from: %s\n%s\n' "$wanted" "$*" "$said" >&2
    exit 1
  fi
}

git config --global user.name Tester
git config --global user.email tester@example.com
git init -q -b main ~/shop
cd ~/shop
seq 10 >cart.txt
git add cart.txt
git commit -qm cart

expect INITIALIZED: taskpost init
expect TASK_CREATED:1 taskpost new "Add a cart"
expect TASK_CREATED:2 taskpost new "Add tax"

# Skills and plugins come out of the program itself.
taskpost install claude-code opencode pi >/dev/null 2>&1
expect "/.local/bin/taskpost-hook" cat ~/.claude/settings.json
expect "taskpost send" grep -rh "taskpost send" ~/.claude/skills
for agent in ~/.claude/skills ~/.config/opencode ~/.pi; do
  expect .js grep -rl /.local/bin/taskpost-hook "$agent"
done

sleep 600 &
agent=$!
trap 'kill $agent' EXIT
hook() { TASKPOST_TASK=1 TASKPOST_STALENESS_MS=60000 taskpost-hook generic "$1" --pid "$agent"; }

expect "you hold task t1" hook start
expect LIVE_QUEUED: taskpost send 1 --from 2 "cart.txt:5 rounds down"
expect "> | cart.txt:5 rounds down" git show aitask-data
seq 0 10 >cart.txt
expect "line 5 is now 6" hook after-tool
expect STEER_QUEUED: taskpost steer 1 "leave the schema alone"
expect "leave the schema alone" hook before-tool
expect READ_RECORDED: taskpost ack 1 --all
expect NO_UNREAD: taskpost inbox 1
