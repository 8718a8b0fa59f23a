# shellcheck shell=bash disable=SC2154
# Installs the tools that the checks need. Sourced by .ci/run, which sets $tools_directory.

install_system_packages() {
  local packages=(bubblewrap chromium curl iproute2 jq shellcheck time)
  if dpkg --status "${packages[@]}" >/dev/null 2>&1; then
    return
  fi
  local sudo_prefix=()
  if [ "$(id -u)" != 0 ]; then
    sudo_prefix=(sudo)
  fi
  "${sudo_prefix[@]}" apt-get update -qq
  "${sudo_prefix[@]}" apt-get install -y -qq --no-install-recommends "${packages[@]}" >/dev/null
}

install_rust_linters() {
  if ! cargo clippy --version || ! cargo fmt --version; then
    rustup component add clippy rustfmt
  fi
}

# Only the pinned compiler reproduces the committed components byte for byte.
install_guest_compiler() {
  if [ -n "${WASM_RUSTC:-}" ]; then
    return
  fi
  local version
  version=$(cat projections/compiler-version)
  if command -v micromamba >/dev/null; then
    local prefix=$tools_directory/rust-$version
    WASM_RUSTC=$prefix/bin/rustc
    if [ ! -x "$WASM_RUSTC" ]; then
      micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge \
        "rust=$version" "rust-std-wasm32-unknown-unknown=$version"
    fi
  else
    rustup toolchain install "$version" --profile minimal --target wasm32-unknown-unknown --no-self-update
    WASM_RUSTC=$(rustup which --toolchain "$version" rustc)
  fi
  export WASM_RUSTC
}

install_jj() {
  if command -v jj >/dev/null; then
    return
  fi
  local prefix=$tools_directory/jj
  if [ ! -x "$prefix/bin/jj" ]; then
    if command -v micromamba >/dev/null; then
      micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge jujutsu
    else
      cargo install --locked --root "$prefix" --bin jj jj-cli
    fi
  fi
  ln -sf "$prefix/bin/jj" "$tools_directory/bin"
}

install_node_packages() {
  cp .ci/package.json .ci/eslint.config.mjs "$tools_directory"
  # Without --strict-allow-scripts, npm skips an unapproved install script and the package fails later.
  npm install --prefix "$tools_directory" --strict-allow-scripts --engine-strict --no-audit --no-fund
}

install_python_packages() {
  python3 -m venv "$tools_directory/python"
  "$tools_directory/python/bin/pip" install --quiet \
    --requirement scaffolds/python/requirements.txt --requirement .ci/requirements.txt
}

# The agent clients stay off PATH, because they must run only with a scratch HOME.
add_tools_to_path() {
  ln -sf "$tools_directory"/node_modules/.bin/{jco,tsc,eslint} "$tools_directory/bin"
  ln -sf "$tools_directory"/python/bin/{componentize-py,ruff,mypy} "$tools_directory/bin"
  export PATH=$tools_directory/bin:$PATH
}

mkdir -p "$tools_directory/bin"
install_system_packages
install_rust_linters
install_guest_compiler
install_jj
install_node_packages
install_python_packages
add_tools_to_path
