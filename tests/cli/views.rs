//! `view` and `plugin`: templates, components, and views that replace the built-in ones.

mod authoring;
mod composition;
mod installation;
mod manifests;
mod overrides;
mod plugin_test;
mod queries;
mod repo_views;
mod sandbox;
mod session_view;
mod team_views;
mod templates;
mod verification;
mod view_flags;

use crate::support::TestEnvironment;

fn install_template(environment: &TestEnvironment, name: &str, template: &str) {
    environment.write_file(environment.get_config_path(&format!("plugins/{name}.j2")), template);
}
