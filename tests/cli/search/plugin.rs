//! The `search` function of the plugin interface.

use serde_json::json;

use super::append_events;
use crate::support::{TEST_PROJECT_KEY, TestEnvironment};

/// Builds a view that prints the id of the best decision for `query`.
fn build_search_component(query: &str) -> Vec<u8> {
    let options = r#"(memory (core memory $heap "memory")) (realloc (core func $heap "realloc"))"#;
    let (key_length, query_length) = (TEST_PROJECT_KEY.len(), query.len());
    wat::parse_str(format!(
        r#"(component
          (import "director:projection/ledger@1.1.0" (instance $ledger
            (type $request (record (field "project" (option string)) (field "workstreams" (list string))
              (field "budget" (option u32)) (field "options" (list (tuple string string))) (field "now" u32)))
            (export "request" (type (eq $request)))
            (type $entry_record (record (field "id" string) (field "kind" string) (field "workstream" string)
              (field "area" (option string)) (field "risk" (option string)) (field "ts" string)
              (field "time" u32) (field "body" string) (field "refs" (list string)) (field "lifecycle" string)
              (field "retired-by" (option string)) (field "extra" (list (tuple string string)))))
            (export "entry" (type $entry (eq $entry_record)))
            (type $filter_record (record (field "kind" (option string)) (field "lifecycle" (option string))
              (field "escalated" bool) (field "newest-first" bool)))
            (export "filter" (type $filter (eq $filter_record)))
            (export "search" (func (param "project" string) (param "query" string) (param "paths" (list string))
              (param "filter" $filter) (param "limit" u32) (result (list $entry))))))
          (alias export $ledger "request" (type $request))
          (core module $heap
            (memory (export "memory") 2)
            (global $next (mut i32) (i32.const 1024))
            (func (export "realloc") (param i32 i32 i32 i32) (result i32)
              (global.set $next (i32.add (global.get $next) (i32.const 1024)))
              (global.get $next)))
          (core instance $heap (instantiate $heap))
          (core func $search (canon lower (func $ledger "search") {options}))
          (core module $main
            (import "heap" "memory" (memory 2))
            (import "ledger" "search"
              (func $search (param i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32)))
            (data (i32.const 64) "{TEST_PROJECT_KEY}")
            (data (i32.const 128) "decision")
            (data (i32.const 192) "{query}")
            (func (export "render") (param i32 i32 i32 i32 i32 i32 i32 i32 i32 i32) (result i32)
              (call $search (i32.const 64) (i32.const {key_length}) (i32.const 192) (i32.const {query_length})
                (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 128) (i32.const 8)
                (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 0)
                (i32.const 1) (i32.const 16))
              (i64.store (i32.const 4) (i64.load (i32.load (i32.const 16))))
              (i32.const 0)))
          (core instance $main (instantiate $main
            (with "heap" (instance $heap))
            (with "ledger" (instance (export "search" (func $search))))))
          (func (export "render") (param "request" $request) (result (result string (error string)))
            (canon lift (core func $main "render") {options})))"#
    ))
    .unwrap()
}

#[test]
fn plugin_gets_best_match_that_passes_filter() {
    let repo = TestEnvironment::with_adopted_repo();
    append_events(&repo, "decision", 200, |index| json!({"body": format!("Cache rule {index}")}));
    let decision_id = repo.emit_event("decision", "Caching is per tenant");
    repo.emit_event("note", "tenant cache");
    repo.emit_event("decision", "Cache warmup");
    repo.write_file(repo.get_config_path("plugins/best.wasm"), build_search_component("tenants cached"));
    assert_eq!(repo.capture_stdout("view best --verify").trim_end(), decision_id);
}
