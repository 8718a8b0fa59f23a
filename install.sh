#!/bin/sh
# Installs director from a release archive into ~/.local/bin, then installs its hooks for the selected clients.
set -eu

print_usage() {
  echo "usage: install.sh ARCHIVE [--claude] [--codex] [--opencode] [--all] [--no-wire]"
  echo "ARCHIVE is a path or a URL. Its checksum is read from ARCHIVE.sha256."
  echo "--no-wire installs only the binary, without running \`director install\`."
}

exit_with_error() {
  echo "install.sh: $1" >&2
  exit 1
}

exit_with_usage_error() {
  echo "install.sh: $1" >&2
  print_usage >&2
  exit 2
}

# usage: fetch_file PATH_OR_URL DESTINATION
fetch_file() {
  case $1 in
    *://*) curl --fail --silent --show-error --location --output "$2" "$1" || exit_with_error "cannot download $1" ;;
    *) cp "$1" "$2" || exit_with_error "cannot read $1" ;;
  esac
}

# usage: compute_sha256 FILE
compute_sha256() {
  if command -v sha256sum >/dev/null; then
    sha256sum <"$1" | cut -c 1-64
  else
    shasum -a 256 <"$1" | cut -c 1-64
  fi
}

# usage: verify_checksum FILE CHECKSUM_FILE
verify_checksum() {
  expected=$(cut -c 1-64 "$2")
  actual=$(compute_sha256 "$1")
  if [ -z "$actual" ]; then
    exit_with_error "cannot compute the archive's checksum; install sha256sum or shasum"
  fi
  if [ "$actual" != "$expected" ]; then
    exit_with_error "the archive's checksum is $actual, but $expected was expected; nothing was installed"
  fi
}

# usage: install_binary SOURCE DESTINATION
install_binary() {
  temp_file=$2.new
  mkdir -p "$(dirname "$2")"
  cp "$1" "$temp_file"
  chmod 755 "$temp_file"
  if ! "$temp_file" version >/dev/null; then
    rm "$temp_file"
    exit_with_error "the archive's binary does not run on this platform ($(uname -sm))"
  fi
  # The rename is atomic, so a concurrent hook never runs a partial binary.
  mv "$temp_file" "$2"
}

archive=''
client_flags=''
should_install_hooks=true
for argument in "$@"; do
  case $argument in
    --claude | --codex | --opencode | --all) client_flags="$client_flags $argument" ;;
    --no-wire) should_install_hooks=false ;;
    -h | --help)
      print_usage
      exit 0
      ;;
    -*) exit_with_usage_error "unknown option $argument" ;;
    *) archive=$argument ;;
  esac
done
if [ -z "$archive" ]; then
  exit_with_usage_error "ARCHIVE is required"
fi

temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT
fetch_file "$archive" "$temp_directory/archive"
fetch_file "$archive.sha256" "$temp_directory/checksum"
verify_checksum "$temp_directory/archive" "$temp_directory/checksum"

extracted_directory=$temp_directory/extracted
mkdir "$extracted_directory"
tar -xzf "$temp_directory/archive" -C "$extracted_directory" --strip-components 1

bin_directory=$HOME/.local/bin
install_binary "$extracted_directory/director" "$bin_directory/director"
if [ -f "$extracted_directory/director.1" ]; then
  man_directory=$HOME/.local/share/man/man1
  mkdir -p "$man_directory"
  cp "$extracted_directory/director.1" "$man_directory"
fi
echo "installed $bin_directory/director"

if [ "$should_install_hooks" = true ]; then
  # shellcheck disable=SC2086 # each flag must be a separate argument
  "$bin_directory/director" install $client_flags
fi

case :$PATH: in
  *":$bin_directory:"*) ;;
  *) echo "Add $bin_directory to your PATH, so that agents find director." ;;
esac
