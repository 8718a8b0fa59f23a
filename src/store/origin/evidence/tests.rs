//! The decision table of `is_same_repo`.

use super::KeyReference::{Copied, Pinned, Stored, Synced};
use super::*;

const NO_KEY: KeyReference = KeyReference::None;

/// Parses words such as `origin=h/a/shop root=1 unborn`.
fn parse_repo(description: &str) -> RepoOrigin {
    let mut repo = RepoOrigin::default();
    for word in description.split_whitespace() {
        let (name, value) = word.split_once('=').unwrap_or((word, ""));
        let value = value.to_owned();
        match name {
            "origin" => {
                repo.origins.push(canonicalize_remote(&value));
                repo.remotes = vec![value];
            }
            "upstream" => {
                repo.upstreams.push(canonicalize_remote(&value));
                repo.remotes = vec![value];
            }
            "path" => {
                repo.path_hash = Some(value.clone());
                repo.git_common_directory = Some(value);
            }
            "root" => repo.root_commits.push(value),
            "directory_id" => repo.directory_ids.push(value),
            "unborn" => repo.is_unborn = true,
            "format_1_remote" => repo.remotes.push(value),
            "format_1_path" => repo.git_common_directory = Some(value),
            _ => panic!("unknown word {word}"),
        }
    }
    repo
}

#[track_caller]
fn assert_same(project: &str, repo: &str, reference: KeyReference) {
    assert!(is_same_repo(&parse_repo(project), &parse_repo(repo), reference));
}

#[track_caller]
fn assert_different(project: &str, repo: &str, reference: KeyReference) {
    assert!(!is_same_repo(&parse_repo(project), &parse_repo(repo), reference));
}

#[test]
fn common_origin_is_sufficient() {
    let project = "origin=h/a/shop root=1";
    assert_same(project, "origin=h/a/shop root=1", NO_KEY);
    assert_same(project, "origin=h/A/Shop root=1", NO_KEY);
    assert_same(project, "origin=h/a/shop upstream=h/b/other root=1", NO_KEY);
}

#[test]
fn common_origin_applies_to_shallow_unborn_and_rewritten_history() {
    for history in ["", "unborn", "root=2"] {
        assert_same("origin=h/a/shop root=1", &format!("origin=h/a/shop {history}"), NO_KEY);
    }
}

#[test]
fn common_root_is_not_sufficient() {
    assert_different("origin=h/a/shop root=1", "origin=h/b/shop root=1", NO_KEY);
    assert_different("path=/a root=1", "path=/b root=1", NO_KEY);
    assert_different("origin=h/a/shop root=1", "path=/b root=1", NO_KEY);
}

#[test]
fn root_confirms_fork() {
    let fork = "origin=h/me/shop upstream=h/a/shop root=1";
    assert_same("origin=h/a/shop root=1", fork, NO_KEY);
    assert_same(fork, "origin=h/a/shop root=1", NO_KEY);
    assert_same(fork, "origin=h/you/shop upstream=h/a/shop root=1", NO_KEY);
    assert_same(fork, "upstream=h/a/shop root=1", NO_KEY);
}

#[test]
fn common_upstream_is_not_sufficient_without_common_root() {
    let project = "origin=h/me/shop upstream=h/a/shop root=1";
    for history in ["", "unborn", "root=2"] {
        assert_different(project, &format!("origin=h/you/shop upstream=h/a/shop {history}"), NO_KEY);
        assert_different(project, &format!("origin=h/a/shop {history}"), NO_KEY);
    }
}

#[test]
fn products_of_one_template_differ_despite_common_root() {
    let product = "origin=h/one/app upstream=h/v/template root=1";
    assert_different(product, "origin=h/two/app upstream=h/v/template root=1", NO_KEY);
    assert_different(product, "origin=h/v/template root=1", NO_KEY);
    assert_different("origin=h/v/template root=1", product, NO_KEY);
}

#[test]
fn root_confirms_common_path() {
    assert_same("path=/a root=1", "path=/a root=1", NO_KEY);
    assert_same("path=/a root=1", "path=/a origin=h/a/shop root=1 root=2", NO_KEY);
}

#[test]
fn common_path_is_not_sufficient_without_common_root() {
    for history in ["", "unborn", "root=2"] {
        assert_different("path=/a root=1", &format!("path=/a {history}"), NO_KEY);
    }
    assert_different("path=/a directory_id=1", "path=/a directory_id=2 unborn", NO_KEY);
}

#[test]
fn different_origins_outweigh_common_path_and_root() {
    for reference in [NO_KEY, Synced] {
        assert_different("path=/a origin=h/a/shop root=1", "path=/a origin=h/b/blog root=1", reference);
    }
}

#[test]
fn unborn_repo_matches_by_directory_id() {
    assert_same("path=/a directory_id=1", "path=/a directory_id=1 unborn", NO_KEY);
}

#[test]
fn synced_key_needs_common_root() {
    assert_same("path=/a root=1", "path=/b root=1", Synced);
    assert_different("path=/a root=1", "path=/a root=2", Synced);
    assert_different("path=/a directory_id=1", "path=/a directory_id=2", Synced);
}

#[test]
fn stored_key_survives_renamed_remote_move_and_rewritten_history() {
    assert_same("origin=h/a/shop root=1", "origin=h/b/store root=1", Stored);
    assert_same("path=/a root=1", "path=/b root=1", Stored);
    assert_same("path=/a root=1", "path=/b origin=h/b/store root=2", Stored);
}

#[test]
fn copy_keeps_project_until_its_origin_changes() {
    assert_same("origin=h/a/shop root=1", "origin=h/a/shop root=1", Copied);
    assert_same("path=/a root=1", "path=/b root=1", Copied);
    assert_different("origin=h/a/shop root=1", "origin=h/b/blog root=1", Copied);
    assert_different("origin=h/a/shop root=1", "origin=h/b/blog upstream=h/a/shop root=1", Copied);
    assert_different("origin=h/a/shop root=1", "path=/b root=1", Copied);
    assert_different("path=/a root=1", "path=/b origin=h/b/blog root=1", Copied);
}

#[test]
fn pinned_key_applies_unless_root_refutes() {
    let project = "origin=h/a/shop root=1";
    assert_same(project, "origin=h/b/store root=1", Pinned);
    assert_same(project, "origin=h/b/store", Pinned);
    assert_same(project, "origin=h/a/shop root=2", Pinned);
    assert_same("", "origin=h/b/store root=2", Pinned);
    assert_different(project, "origin=h/b/blog root=2", Pinned);
    assert_different(project, "path=/b unborn", Pinned);
}

#[test]
fn format_1_record_matches_by_remote_or_path() {
    assert_same("format_1_remote=h/A/Shop", "origin=h/a/shop", NO_KEY);
    assert_same("format_1_remote=h/a/shop", "origin=h/me/fork upstream=h/a/shop", NO_KEY);
    assert_same("origin=h/me/fork upstream=h/a/shop", "format_1_remote=h/a/shop", Synced);
    assert_same("format_1_path=/a", "path=/a root=1", NO_KEY);
    assert_different("format_1_remote=h/a/shop", "origin=h/b/shop", NO_KEY);
    assert_different("format_1_path=/a", "path=/a origin=h/b/blog root=1", NO_KEY);
}

#[test]
fn root_commits_are_needed_only_for_inconclusive_match() {
    let project = parse_repo("origin=h/a/shop root=1");
    let cases = [
        ("origin=h/a/shop", false),
        ("origin=h/b/blog", false),
        ("origin=h/b/blog upstream=h/a/shop", false),
        ("origin=h/me/shop upstream=h/a/shop", true),
    ];
    for (repo, expected) in cases {
        assert_eq!(needs_root_commits(&project, &parse_repo(repo), NO_KEY), expected, "{repo}");
    }
}
