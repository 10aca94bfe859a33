#!/bin/sh
# The tmux plugin, for TPM. docs/board.md has its keys and options.

# A server's PATH often lacks the folders that a login shell adds.
PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin:$HOME/.local/bin

if command -v taskpost >/dev/null; then
  exec taskpost tmux setup
fi
tmux display-message 'taskpost: the plugin needs the taskpost program on the PATH'
exit 1
