# shellcheck shell=bash
# Installs what a script needs and the machine lacks. Sourced from the repository's root.

# The rig looks for the agents here too.
npm_prefix=${XDG_CACHE_HOME:-$HOME/.cache}/taskpost/agents

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\nhint: %s\n' "$1" "$2" >&2
  exit 1
}

have() { command -v "$1" >/dev/null; }

# need_programs PROGRAM[:DEBIAN_PACKAGE]...
need_programs() {
  local need programs=() packages=() sudo=()
  for need; do
    if ! have "${need%:*}"; then
      programs+=("${need%:*}")
      packages+=("${need#*:}")
    fi
  done
  ((${#programs[@]})) || return 0

  have apt-get ||
    die "not installed: ${programs[*]}" "install with your package manager, then run this again"
  if ((EUID != 0)); then
    have sudo || die "not installed: ${programs[*]}" "as root: apt-get install ${packages[*]}"
    sudo=(sudo)
  fi
  say "installing ${packages[*]}"
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${packages[@]}" >&2
}

# What it takes to build taskpost and to run it in a scratch world.
need_basics() {
  have cargo || die "Rust is not installed" "get it from https://rustup.rs"
  need_programs cc:build-essential git tmux ps:procps
}

# need_npm_packages --include=dev|--omit=dev
need_npm_packages() {
  need_programs npm
  mkdir -p "$npm_prefix"
  cp scripts/setup/package.json scripts/setup/eslint.config.mjs "$npm_prefix"
  # This fails if a package is missing or is not the pinned version. The mark covers an
  # install that was stopped between unpacking and the packages' own scripts.
  if [[ ! -e $npm_prefix/unfinished ]] && npm ls --prefix "$npm_prefix" "$1" &>/dev/null; then
    return 0
  fi
  say "installing pinned npm packages in $npm_prefix"
  if [[ -e $npm_prefix/unfinished ]]; then rm -rf "$npm_prefix/node_modules"; fi
  touch "$npm_prefix/unfinished"
  npm install --prefix "$npm_prefix" --no-audit --no-fund --loglevel=error "$1" >&2
  rm "$npm_prefix/unfinished"
}
