//! Finds the top-level modules that a source file refers to through `crate::` and `super::` paths.
//!
//! It reads tokens instead of a syntax tree, so that it also sees paths in macro arguments.

use anyhow::{Result, anyhow};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

pub(super) struct Import {
    /// The first segment of the path from the crate root; `*` for a glob or an alias of the root.
    pub(super) root_name: String,
    pub(super) line_number: usize,
}

/// `module_depth` is the length of the module path of `source`: 2 for `store::hub`. A path that never
/// reaches the crate root stays in its own top-level module, and is not reported.
pub(super) fn find_imports(source: &str, module_depth: usize) -> Result<Vec<Import>> {
    let stream: TokenStream = source.parse().map_err(|error| anyhow!("{error}"))?;
    let tokens: Vec<TokenTree> = stream.into_iter().collect();
    let mut imports = Vec::new();
    scan_tokens(&tokens, module_depth, &mut imports);
    Ok(imports)
}

fn scan_tokens(tokens: &[TokenTree], module_depth: usize, imports: &mut Vec<Import>) {
    let mut index = 0;
    while index < tokens.len() {
        match &tokens[index..] {
            [TokenTree::Ident(keyword), TokenTree::Ident(_), TokenTree::Group(body), ..]
                if keyword == "mod" =>
            {
                scan_tokens(&collect_tokens(body), module_depth + 1, imports);
                index += 3;
            }
            [TokenTree::Ident(name), ..] if name == "crate" || name == "super" || name == "self" => {
                index += scan_path(&tokens[index..], module_depth, imports);
            }
            [TokenTree::Group(group), ..] => {
                scan_tokens(&collect_tokens(group), module_depth, imports);
                index += 1;
            }
            _ => index += 1,
        }
    }
}

/// Resolves the path at the start of `tokens`, relative to a module at `depth`. Returns the number of
/// tokens consumed.
fn scan_path(tokens: &[TokenTree], depth: usize, imports: &mut Vec<Import>) -> usize {
    let Some((segment, remaining_tokens)) = tokens.split_first() else {
        return 0;
    };
    let line_number = segment.span().start().line;
    if let TokenTree::Group(group) = segment
        && group.delimiter() == Delimiter::Brace
    {
        for use_tree in collect_tokens(group).split(|token| is_punctuation(token, ',')) {
            scan_path(use_tree, depth, imports);
        }
        return 1;
    }

    let name = segment.to_string();
    let next_depth = match name.as_str() {
        "crate" => 0,
        "super" => depth.saturating_sub(1),
        "self" => depth,
        _ => {
            if depth == 0 {
                imports.push(Import { root_name: name, line_number });
            }
            return 1;
        }
    };
    match remaining_tokens {
        [first, second, path @ ..] if is_punctuation(first, ':') && is_punctuation(second, ':') => {
            3 + scan_path(path, next_depth, imports)
        }
        [TokenTree::Ident(keyword), ..] if keyword == "as" && next_depth == 0 => {
            imports.push(Import { root_name: "*".to_owned(), line_number });
            1
        }
        // A visibility such as `pub(crate)`, or the `self` parameter.
        _ => 1,
    }
}

fn collect_tokens(group: &Group) -> Vec<TokenTree> {
    group.stream().into_iter().collect()
}

fn is_punctuation(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punctuation) if punctuation.as_char() == character)
}

mod tests {
    use super::*;

    /// Treats `source` as `src/store/hub.rs`.
    #[track_caller]
    fn assert_imports(source: &str, expected: &[&str]) {
        let imports = find_imports(source, 2).unwrap();
        let actual: Vec<String> = imports.into_iter().map(|import| import.root_name).collect();
        assert_eq!(actual, expected, "{source}");
    }

    #[test]
    fn finds_use_declarations() {
        assert_imports("use crate::cli::Ui; pub use crate::model as domain; use std::fs;", &["cli", "model"]);
    }

    #[test]
    fn finds_each_member_of_nested_groups() {
        assert_imports("use crate::{git, model::{agent, Event}, {view::View},};", &["git", "model", "view"]);
        assert_imports("use {std::fs, crate::cli};", &["cli"]);
    }

    #[test]
    fn finds_paths_in_types_expressions_and_macros() {
        assert_imports(
            "fn run(ui: crate::cli::Ui) { crate::git::run(crate::model::NAME) }",
            &["cli", "git", "model"],
        );
        assert_imports("fn run() { assert!(crate::view::is_ready()); }", &["view"]);
        assert_imports("macro_rules! fail { () => { $crate::cli::exit() }; }", &["cli"]);
    }

    #[test]
    fn finds_super_paths_only_if_they_reach_crate_root() {
        assert_imports("use super::cli; use super::{agent, view}; use self::service::Item;", &[]);
        assert_imports("use super::super::cli; use self::super::super::git;", &["cli", "git"]);
        assert_imports("use super::{log, super::{agent, view}};", &["agent", "view"]);
    }

    #[test]
    fn inline_module_adds_one_level_until_it_ends() {
        assert_imports("mod tests { use super::super::cli; } use super::super::git;", &["git"]);
        assert_imports("mod tests { use super::super::super::cli; }", &["cli"]);
        assert_imports("mod log; fn run() { super::super::cli::run() }", &["cli"]);
    }

    #[test]
    fn reports_glob_and_alias_of_crate_root() {
        assert_imports("use crate::*; use crate as root; use crate::{self as root};", &["*", "*", "*"]);
    }

    #[test]
    fn ignores_comments_strings_and_visibilities() {
        assert_imports(
            "// crate::cli\n/* crate::cli */ /// [`crate::cli`]\nconst A: &str = \"crate::cli\";",
            &[],
        );
        assert_imports("pub(crate) fn run(self) {} pub(super) struct Hub; extern crate alloc;", &[]);
    }

    #[test]
    fn reports_line_of_each_group_member() {
        let imports = find_imports("use crate::{\n    cli,\n\n    git,\n};", 2).unwrap();
        let line_numbers: Vec<usize> = imports.iter().map(|import| import.line_number).collect();
        assert_eq!(line_numbers, [2, 4]);
    }

    #[test]
    fn rejects_unbalanced_delimiters() {
        assert!(find_imports("use crate::{cli", 2).is_err());
    }
}
