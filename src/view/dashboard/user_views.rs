//! The facts of the pages that list and run the user's plugins and a repo's trusted views.

use super::{add_error_fact, set_option};
use crate::model::scope::Scope;
use crate::service::query::display::to_display_text;
use crate::util::diagnostics::Code;
use crate::util::error::Result;
use crate::view::catalog::View;
use crate::view::plugin_files::{get_plugin_name, list_installed_plugins};
use crate::view::renderer::{RenderRequest, ViewRenderer};

pub(super) fn add_view_list_facts(renderer: &ViewRenderer, page_view: &mut View, scope: &Scope) {
    let names = match list_view_names(renderer, scope) {
        Ok(names) => names,
        Err(error) => return add_error_fact(page_view, &error),
    };
    for name in names {
        let mut description = String::new();
        match renderer.find_named_view(&name, scope.get_project_key()) {
            Ok(view) => description = view.manifest.description.unwrap_or_default(),
            Err(error) => renderer.get_workspace().get_diagnostics().add_warning(Code::View, &error),
        }
        page_view.add_fact("user-view", Some(name), to_display_text(description));
    }
}

/// Returns `None` unless the list of views for `scope` contains `name`, so that a URL cannot name a file.
pub(super) fn prepare_output_page(
    renderer: &ViewRenderer,
    mut page_view: View,
    name: &str,
    scope: &Scope,
) -> Result<Option<View>> {
    if !list_view_names(renderer, scope)?.iter().any(|known_name| known_name == name) {
        return Ok(None);
    }
    set_option(&mut page_view, "view", name);
    match render_user_view(renderer, name, scope) {
        Ok(text) => page_view.add_fact("view-output", None, text),
        Err(error) => add_error_fact(&mut page_view, &error),
    }
    Ok(Some(page_view))
}

fn render_user_view(renderer: &ViewRenderer, name: &str, scope: &Scope) -> Result<String> {
    let view = renderer.find_named_view(name, scope.get_project_key())?;
    renderer.render_text(&view, &RenderRequest::for_scope(renderer.get_workspace(), scope.clone()))
}

/// Returns the sorted names of the installed plugins and of the project's trusted views.
fn list_view_names(renderer: &ViewRenderer, scope: &Scope) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for path in list_installed_plugins(renderer.get_workspace().get_directories())? {
        names.push(get_plugin_name(&path).to_owned());
    }
    if let Some(project_key) = scope.get_project_key()
        && let Some(repo_views) = renderer.find_repo_views(project_key)?
    {
        for view in &repo_views.named_views {
            names.push(view.name.clone());
        }
    }
    names.sort();
    names.dedup();
    Ok(names)
}
