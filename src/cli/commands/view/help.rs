//! `view NAME --help`: the view's manifest.

use super::{ViewArgs, resolve_view_scope};
use crate::cli::ui::Ui;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::util::error::Result;
use crate::util::text::to_single_line;
use crate::view::catalog::View;
use crate::view::renderer::ViewRenderer;

pub(in crate::cli::commands) fn print_view_help(
    ui: &Ui,
    workspace: &Workspace,
    args: &ViewArgs,
) -> Result<()> {
    let renderer = ViewRenderer::new(workspace, &HubSnapshot::open(workspace))?;
    let view = renderer.find_requested_view(&args.name_or_path, &resolve_view_scope(workspace, args)?)?;
    for line in format_help_lines(&view, &args.name_or_path) {
        ui.print_line(&line)?;
    }
    Ok(())
}

fn format_help_lines(view: &View, name_or_path: &str) -> Vec<String> {
    let manifest = &view.manifest;
    let mut title = view.name.clone();
    if let Some(version) = &manifest.version {
        title.extend([" ", version]);
    }
    if let Some(description) = &manifest.description {
        title.extend([": ", description]);
    }
    let usage = format!("Usage: director view {name_or_path} [--set KEY=VALUE]... [FLAGS]");
    let mut lines = vec![to_single_line(&title), String::new(), to_single_line(&usage), String::new()];
    match &manifest.options {
        None => lines.push("Options: not declared, so any is accepted as a string".to_owned()),
        Some(options) if options.is_empty() => lines.push("Options: none".to_owned()),
        Some(_) => lines.push("Options:".to_owned()),
    }
    for (name, declaration) in manifest.options.iter().flatten() {
        let value = &declaration.default_value;
        let description = declaration.description.as_deref().unwrap_or_default();
        let text = format!("{name}=<{}> {description} [default: {value}]", value.get_type_name());
        lines.push(format!("  {}", to_single_line(&text)));
    }
    lines.extend([String::new(), "`director view --help` lists the flags.".to_owned()]);
    lines
}
