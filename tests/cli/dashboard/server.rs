//! Ports and addresses, and requests that must not affect others.

use std::fs::{self, File};
use std::io::Write;
use std::net::TcpStream;

use crate::support::http_client::{HttpRequest, HttpResponse};
use crate::support::mcp_client::list_child_process_ids;
use crate::support::ui_server::UiServer;
use crate::support::{TestEnvironment, TextAssertions, wait_until};

#[test]
fn busy_default_port_is_skipped() {
    let home = TestEnvironment::new();
    let first_server = UiServer::start_with_flags(&home, "--no-open");
    let second_server = UiServer::start_with_flags(&home, "--no-open");
    assert_ne!(first_server.address, second_server.address);
    assert_ne!(first_server.token, second_server.token);
    second_server.fetch_page("/");
}

#[test]
fn busy_requested_port_is_error() {
    let home = TestEnvironment::new();
    let server = UiServer::start(&home);
    let output = home.run_director(&format!("ui --no-open --port {}", server.address.port()));
    output.assert_failure(1, &format!("cannot listen on {}", server.address));
}

#[test]
fn wildcard_address_is_refused() {
    for address in ["0.0.0.0", "::", "::ffff:0.0.0.0", "0.0.0.0:8000"] {
        let output = TestEnvironment::new().run_director(&format!("ui --no-open --listen {address}"));
        output.assert_failure(2, "private network");
    }
}

#[test]
fn host_name_is_refused() {
    let output = TestEnvironment::new().run_director("ui --no-open --listen laptop.example");
    output.assert_failure(2, "a host name is not accepted");
}

#[test]
fn conflicting_ports_are_refused() {
    let output = TestEnvironment::new().run_director("ui --no-open --port 8000 --listen 127.0.0.1:8001");
    output.assert_failure(2, "its port 8001 differs from the requested port 8000");
}

#[test]
fn listen_address_sets_port() {
    let home = TestEnvironment::new();
    let server = UiServer::start(&home);
    let output = home.run_director(&format!("ui --no-open --listen {}", server.address));
    output.assert_failure(1, &format!("cannot listen on {}", server.address));
}

#[test]
fn localhost_is_reported_as_unreachable_for_other_devices() {
    let server = UiServer::start_with_flags(&TestEnvironment::new(), "--no-open --listen localhost:0");
    server.stop_and_read_stderr().assert_contains("no other device can reach");
}

// Other systems have only one loopback address.
#[cfg(target_os = "linux")]
#[test]
fn listen_adds_address_with_same_token() {
    let mut server =
        UiServer::start_with_flags(&TestEnvironment::new(), "--no-open --port 0 --listen 127.0.0.2");
    let (address, token) = server.read_network_url();
    assert_eq!(server.address.ip().to_string(), "127.0.0.1");
    assert_eq!(address.to_string(), format!("127.0.0.2:{}", server.address.port()));
    assert_eq!(token, server.token);
    HttpRequest::new(address, "GET", "/").send_request().assert_status(401);
    HttpRequest::new(address, "GET", &format!("/?token={token}")).send_request().assert_status(303);
    server.stop_and_read_stderr().assert_contains("unencrypted").assert_not_contains(&token);
}

#[test]
fn unknown_path_is_not_found() {
    let server = UiServer::start(&TestEnvironment::with_adopted_repo());
    for target in ["/missing", "/projects/missing", "/app/missing.js", "/projects/../../.gitconfig"] {
        server.build_request("GET", target).send_request().assert_status(404);
    }
}

#[test]
fn stalled_connection_and_held_lock_block_no_other_request() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_event("open-item", "rotate the key");
    let server = UiServer::start(&repo);
    let mut stalled_connection = TcpStream::connect(server.address).unwrap();
    stalled_connection.write_all(b"GET / HTTP/1.1\r\nhost:").unwrap();
    let log = File::open(repo.get_log_path()).unwrap();
    log.lock().unwrap();
    let mut action_connection = server.build_action("resolve", &[("id", &id)]).open_connection();
    wait_until(|| !list_child_process_ids(server.get_process_id()).is_empty());

    server.fetch_page("/style.css");
    repo.read_log().assert_not_contains("closed");
    log.unlock().unwrap();
    HttpResponse::read_from(&mut action_connection).assert_status(200);
    assert!(list_child_process_ids(server.get_process_id()).is_empty());
}

#[test]
fn crashed_worker_fails_one_request() {
    let home = TestEnvironment::new();
    let server = UiServer::start(&home);
    // The server starts each worker from the path that it found on PATH.
    fs::rename(home.get_home_path("bin/director"), home.get_home_path("original")).unwrap();
    home.write_script("bin/director", "kill -KILL $$");
    let response = server.build_request("GET", "/").send_request().assert_status(500);
    response.body.assert_contains("ended unexpectedly");

    fs::rename(home.get_home_path("original"), home.get_home_path("bin/director")).unwrap();
    server.fetch_page("/");
}

#[test]
fn server_outlives_its_working_directory() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_escalation("Frankfurt or Dublin?");
    repo.write_file("temporary/file", "");
    let server = UiServer::start(&repo.with_directory("temporary"));
    fs::remove_dir_all(repo.resolve_path("temporary")).unwrap();
    server.fetch_page("/").assert_contains("Frankfurt");
}

#[test]
fn relative_hub_path_applies_to_pages() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_escalation("Frankfurt or Dublin?");
    let server = UiServer::start(&repo.with_env("DIRECTOR_HUB", "../.director"));
    server.fetch_page("/").assert_contains("Frankfurt");
}
