//! The host's implementation of the `plugin` interface.

use wasmtime::Result;
use wasmtime::component::LinkerInstance;

use super::error::HostError;
use super::host_api::define_metered_function;
use super::host_state::HostState;
use super::interface::wit_plugin::{self, Host as _};
use crate::view::manifest::OptionValue;

pub(super) fn define_plugin_functions(instance: &mut LinkerInstance<HostState>) -> Result<()> {
    define_metered_function(instance, "typed-options", |host, ()| host.typed_options())?;
    define_metered_function(instance, "template-source", |host, (path,)| host.template_source(path))
}

impl wit_plugin::Host for HostState {
    fn typed_options(&mut self) -> Result<Vec<(String, wit_plugin::OptionValue)>> {
        let mut options = Vec::new();
        for (name, value) in self.composer.view.resolve_options().map_err(HostError)? {
            self.call_cost_bytes += name.len() + value.to_string().len();
            let wit_value = match value {
                OptionValue::Boolean(value) => wit_plugin::OptionValue::Boolean(value),
                OptionValue::Integer(value) => wit_plugin::OptionValue::Integer(value),
                OptionValue::Float(value) => wit_plugin::OptionValue::Float(value),
                OptionValue::String(value) => wit_plugin::OptionValue::Text(value),
            };
            options.push((name, wit_value));
        }
        Ok(options)
    }

    fn template_source(&mut self, path: Option<String>) -> Result<Option<String>> {
        let Some(files) = &self.composer.view.template_files else {
            return Ok(None);
        };
        let source = match path {
            Some(path) => files.included_files.get(&path),
            None => Some(&files.source),
        };
        self.call_cost_bytes = source.map_or(0, String::len);
        Ok(source.cloned())
    }
}
