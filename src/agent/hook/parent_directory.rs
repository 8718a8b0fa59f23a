//! The notice for a session that starts in the parent directory of adopted repos.

use itertools::Itertools;

use super::response::HookResponse;
use crate::service::query::child_repos::list_child_repos;
use crate::service::query::display::to_display_text;
use crate::service::query::names::read_project_name;
use crate::service::workspace::Workspace;
use crate::util::escape::format_name;

/// Keeps the notice within the size limit of a hook response, even with the longest names.
const MAX_LISTED_REPOS: usize = 12;
const MAX_NAME_CHARS: usize = 50;

const INTRODUCTION: &str = "Director: this directory is not a project, so no ledger was loaded. It contains \
    these adopted repos:\n";
const INSTRUCTIONS: &str = "Before you work in one, run `director open` in its directory and follow the output. \
    Run `director emit` in that directory too.\n";

pub(super) fn build_parent_directory_response(workspace: &Workspace) -> Option<HookResponse> {
    let repos = list_child_repos(workspace);
    if repos.is_empty() {
        return None;
    }
    let mut model_text = INTRODUCTION.to_owned();
    let mut names = Vec::new();
    for repo in repos.iter().take(MAX_LISTED_REPOS) {
        let directory = format_name(&to_display_text(format!("{}/", repo.directory_name)), MAX_NAME_CHARS);
        let name = format_name(&read_project_name(workspace.get_hub(), &repo.project_key), MAX_NAME_CHARS);
        model_text.push_str(&format!("- {directory}: project {name} ({})\n", repo.project_key));
        names.push(name);
    }
    if repos.len() > MAX_LISTED_REPOS {
        let omitted_count = repos.len() - MAX_LISTED_REPOS;
        model_text.push_str(&format!("- {omitted_count} more; `director board` lists all projects\n"));
        names.push(format!("+{omitted_count} more"));
    }
    model_text.push_str(INSTRUCTIONS);
    let user_message =
        format!("▸ Director: no project here. Adopted repos inside: {}", names.iter().unique().join(", "));
    Some(HookResponse::new_session_start(model_text, user_message))
}
