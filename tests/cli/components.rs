//! Minimal view components, written in the WebAssembly text format.

/// A function that the component imports, and calls as `$imported`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ImportedFunction<'a> {
    pub(crate) interface: &'a str,
    pub(crate) name: &'a str,
    pub(crate) component_type: &'a str,
    pub(crate) core_type: &'a str,
}

/// A component whose `render` runs `body`, and then returns the `$length` bytes at address 64.
#[derive(Debug, Default)]
pub(crate) struct ComponentSpec<'a> {
    pub(crate) import: Option<ImportedFunction<'a>>,
    /// The initial content of address 64.
    pub(crate) data: &'a str,
    pub(crate) body: String,
}

const CANONICAL_OPTIONS: &str =
    r#"(memory (core memory $heap "memory")) (realloc (core func $heap "realloc"))"#;

impl<'a> ComponentSpec<'a> {
    pub(crate) fn from_body(body: &str) -> Self {
        Self { body: body.to_owned(), ..Self::default() }
    }

    pub(crate) fn from_output(text: &'a str) -> Self {
        Self { import: None, data: text, body: format!("(local.set $length (i32.const {}))", text.len()) }
    }

    /// A component that requests the charter of `project_key`.
    pub(crate) fn from_charter_call(project_key: &'a str) -> Self {
        let body = format!("(call $charter (i32.const 64) (i32.const {}) (i32.const 16))", project_key.len());
        Self { import: None, data: project_key, body }
    }

    pub(crate) fn build(&self) -> Vec<u8> {
        let mut component_import = String::new();
        let mut module_import = String::new();
        let mut instance_argument = "";
        if let Some(ImportedFunction { interface, name, component_type, core_type }) = self.import {
            component_import = format!(
                r#"(import "{interface}" (instance $host (export "{name}" (func {component_type}))))
                   (core func $imported (canon lower (func $host "{name}") {CANONICAL_OPTIONS}))"#
            );
            module_import = format!(r#"(import "host" "imported" (func $imported {core_type}))"#);
            instance_argument = r#"(with "host" (instance (export "imported" (func $imported))))"#;
        }
        let data: String = self.data.bytes().map(|byte| format!("\\{byte:02x}")).collect();
        let body = &self.body;

        wat::parse_str(format!(
            r#"(component
              (import "director:projection/ledger@1.0.0" (instance $ledger
                (type $request (record (field "project" (option string)) (field "workstreams" (list string))
                  (field "budget" (option u32)) (field "options" (list (tuple string string))) (field "now" u32)))
                (export "request" (type (eq $request)))
                (export "charter" (func (param "project" string) (result (option string))))))
              (alias export $ledger "request" (type $request))
              (core module $heap
                (memory (export "memory") 2)
                (func (export "realloc") (param i32 i32 i32 i32) (result i32) (i32.const 65536)))
              (core instance $heap (instantiate $heap))
              (core func $charter (canon lower (func $ledger "charter") {CANONICAL_OPTIONS}))
              {component_import}
              (core module $main
                (import "heap" "memory" (memory 2))
                (import "ledger" "charter" (func $charter (param i32 i32 i32)))
                {module_import}
                (data (i32.const 64) "{data}")
                (func $recurse (call $recurse))
                (func (export "render") (param i32 i32 i32 i32 i32 i32 i32 i32 i32 i32) (result i32)
                  (local $length i32)
                  {body}
                  (i32.store (i32.const 4) (i32.const 64))
                  (i32.store (i32.const 8) (local.get $length))
                  (i32.const 0)))
              (core instance $main (instantiate $main
                (with "heap" (instance $heap))
                (with "ledger" (instance (export "charter" (func $charter))))
                {instance_argument}))
              (func (export "render") (param "request" $request) (result (result string (error string)))
                (canon lift (core func $main "render") {CANONICAL_OPTIONS})))"#
        ))
        .unwrap()
    }
}

/// Builds a component that imports the ledger interface at `interface_version` and exports nothing.
pub(crate) fn build_empty_component(interface_version: &str) -> Vec<u8> {
    wat::parse_str(format!(
        r#"(component (import "director:projection/ledger@{interface_version}" (instance)))"#
    ))
    .unwrap()
}
