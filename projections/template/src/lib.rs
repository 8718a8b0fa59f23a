//! Renders the Jinja template that the host provides through the `plugin` interface.

mod context;
mod entry;
mod entry_list;
mod filters;
mod functions;
mod run;

use std::sync::Arc;

use minijinja::{AutoEscape, Environment, Error, ErrorKind, UndefinedBehavior};
use view_support::text::format_headline;
use view_support::{Request, plugin};

use crate::run::RunState;

view_support::export_view!(render_template);

const MAIN_TEMPLATE_NAME: &str = "template";
const MAX_SOURCE_EXCERPT_CHARS: usize = 120;
const MAX_ATTEMPT_COUNT: usize = 5;

fn render_template(request: &Request) -> Result<String, String> {
    let Some(source) = plugin::template_source(None) else {
        return Err("this run has no template".to_owned());
    };
    // MiniJinja strips one trailing newline, so this preserves the template's own.
    let padded_source = format!("{source}\n");
    let run = Arc::new(RunState::new(request.clone()));
    let environment = create_environment(&run);
    let template =
        environment.template_from_named_str(MAIN_TEMPLATE_NAME, &padded_source).map_err(format_error)?;
    let mut attempt_count = 1;
    loop {
        let output = template.render(context::create_root_context(&run)).map_err(format_error)?;
        if attempt_count == MAX_ATTEMPT_COUNT || !run.reduce_fitting_budget(output.len()) {
            return Ok(output);
        }
        attempt_count += 1;
    }
}

fn create_environment<'a>(run: &Arc<RunState>) -> Environment<'a> {
    let mut environment = Environment::new();
    // Printing an undefined name is an error, but `{% if options.short %}` is allowed.
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    // Only debug mode names the undefined variable.
    environment.set_debug(true);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_loader(|path| Ok(load_included_source(path)));
    filters::add_filters(&mut environment, run);
    environment
}

fn load_included_source(path: &str) -> Option<String> {
    Some(plugin::template_source(Some(path))? + "\n")
}

fn create_error(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidOperation, message.into())
}

fn format_error(outer_error: Error) -> String {
    // An error in an included file is the source of the `include` tag's error.
    let mut error = &outer_error;
    while let Some(inner_error) = std::error::Error::source(error).and_then(|source| source.downcast_ref()) {
        error = inner_error;
    }
    let mut cause = match error.detail() {
        Some(detail) => format!("{}: {detail}", error.kind()),
        None => error.kind().to_string(),
    };
    if error.kind() == ErrorKind::TemplateNotFound {
        cause.push_str(" (it must be the literal path of a .j2 file in or below the template's directory)");
    }
    let Some(line_number) = error.line() else {
        return cause;
    };
    let path = error.name().filter(|name| *name != MAIN_TEMPLATE_NAME);
    let location = match path {
        Some(path) => format!("{path}, line {line_number}"),
        None => format!("line {line_number}"),
    };
    let source = plugin::template_source(path).unwrap_or_default();
    let source_line = source.lines().nth(line_number.saturating_sub(1)).unwrap_or_default();
    let excerpt = format_headline(source_line, MAX_SOURCE_EXCERPT_CHARS);
    if cause.contains('\n') {
        return format!("{location}, in `{excerpt}`: {cause}");
    }
    format!("{location}: {cause}, in `{excerpt}`")
}
