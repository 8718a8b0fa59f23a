//! Code shared by the built-in views: the WIT bindings, ledger queries and line formats.

pub mod budget;
pub mod date;
mod entry;
#[path = "../../../src/util/escape.rs"]
pub mod escape;
pub mod format;
#[path = "../../../src/util/lookalike.rs"]
mod lookalike;
pub mod message;
mod query;
mod request;
#[cfg(not(target_family = "wasm"))]
pub mod testing;
#[path = "../../../src/util/text.rs"]
pub mod text;

#[expect(clippy::too_many_arguments, reason = "generated code")]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        pub_export_macro: true,
        default_bindings_module: "view_support::bindings",
    });
}

pub use bindings::director::projection::ledger::{self, Entry, Filter, Request};
pub use bindings::director::projection::queries::{self, Query};
pub use bindings::director::projection::{plugin, session, time, views};
pub use query::list_resume_points;

/// Exports a `fn(&Request) -> Result<String, String>` as the component's `render` function.
#[macro_export]
macro_rules! export_view {
    ($render:path) => {
        struct View;

        impl $crate::bindings::Guest for View {
            fn render(request: $crate::Request) -> Result<String, String> {
                // A trap carries no message, so the panic message is sent to the host first.
                std::panic::set_hook(Box::new(|panic| $crate::ledger::explain(&panic.to_string())));
                $render(&request)
            }
        }

        $crate::bindings::export!(View);
    };
}

/// Returns the value for `name` in a WIT `list<tuple<string, string>>`.
fn find_value<'a>(pairs: &'a [(String, String)], name: &str) -> Option<&'a str> {
    let (_, value) = pairs.iter().find(|(key, _)| key == name)?;
    Some(value)
}
