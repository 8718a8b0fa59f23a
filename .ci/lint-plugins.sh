# shellcheck shell=bash disable=SC2154
# Lints and type-checks a copy of the code that is outside the Cargo workspace. Sourced by .ci/run, which
# sets $root_directory, $tools_directory and $debug_binary.

generate_scaffolds() {
  for language in rust js ts python; do
    env -i HOME="$PWD" "$debug_binary" plugin new "new-$language" --lang "$language"
  done
}

lint_rust() {
  for manifest in ./*/Cargo.toml; do
    local crate_directory=${manifest%/Cargo.toml}
    cp -R "$root_directory/wit" "$crate_directory"
    rustfmt --check --edition 2024 --config-path "$root_directory" "$crate_directory/src/lib.rs"
    cargo clippy --quiet --all-targets --manifest-path "$manifest" -- --deny warnings
  done
}

lint_javascript() {
  eslint .
  jco guest-types "$root_directory/wit" --out-dir types --quiet
  tsc --noEmit --strict --allowJs --checkJs --skipLibCheck --target es2025 --module nodenext --types node \
    types/*.d.ts types/interfaces/*.d.ts ./*/plugin.js opencode.js page.js app.js
}

lint_typescript() {
  # The output of this `cat` is also how to regenerate the file after a change to the WIT.
  cat types/interfaces/*.d.ts | diff --unified "$root_directory/scaffolds/ts/director.d.ts" -
  tsc --project new-ts --noUnusedLocals --noUnusedParameters
  # ESLint parses only JavaScript. Stripping the types preserves line and column numbers.
  node --no-warnings --print 'require("node:module").stripTypeScriptTypes(fs.readFileSync(0, "utf8"))' \
    <new-ts/plugin.ts | eslint --stdin --stdin-filename new-ts/plugin.js
}

lint_python() {
  componentize-py --quiet --wit-path "$root_directory/wit" --world projection bindings bindings
  # One file per run, because mypy rejects two modules that are both named `plugin`.
  for plugin in ./*/plugin.py; do
    ruff check --no-cache --line-length 120 --select E,F,B,UP,SIM "$plugin"
    MYPYPATH=bindings mypy --strict --follow-imports silent "$plugin"
  done
}

lint_directory=$tools_directory/lint
rm -rf "$lint_directory"
mkdir -p "$lint_directory"
cp tests/mcp/sdk-client.mjs "$lint_directory"
cp -R plugins-examples/* hooks/opencode.js projections/report/src/page.js tests/browser/*.mjs "$lint_directory"
cp -R src/dashboard/app.js src/dashboard/app "$lint_directory"
(
  cd "$lint_directory" || exit
  generate_scaffolds
  lint_rust
  lint_javascript
  lint_typescript
  lint_python
)
