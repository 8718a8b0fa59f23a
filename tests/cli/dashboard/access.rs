//! Who gets in.

use crate::support::http_client::HttpRequest;
use crate::support::ui_server::{UiServer, parse_url};
use crate::support::{TestEnvironment, TextAssertions, wait_until};

#[test]
fn every_path_requires_token() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_escalation("Frankfurt or Dublin?");
    let server = UiServer::start(&repo);
    let wrong_token = "0".repeat(server.token.len());
    let wrong_cookie = format!("director-{}={wrong_token}", server.address.port());
    for target in ["/", "/app.js", "/style.css", "/changes", "/?token=", &format!("/?token={wrong_token}")] {
        let request = HttpRequest::new(server.address, "GET", target);
        for request in [request.clone(), request.with_header("cookie", &wrong_cookie)] {
            let response = request.send_request().assert_status(401);
            response.body.assert_contains("`director ui` printed").assert_not_contains("Frankfurt");
            assert!(!response.headers.contains_key("set-cookie"));
        }
    }
    server.fetch_page("/").assert_contains("Frankfurt").assert_not_contains(&server.token);
}

#[test]
fn token_becomes_cookie_and_leaves_url() {
    let server = UiServer::start(&TestEnvironment::new());
    let target = format!("/search?q=a+b&token={}", server.token);
    let response = HttpRequest::new(server.address, "GET", &target).send_request().assert_status(303);
    assert_eq!(response.headers["location"], "/search?q=a+b");
    response.headers["set-cookie"]
        .assert_contains(&format!("director-{}=", server.address.port()))
        .assert_contains("HttpOnly")
        .assert_contains("SameSite=Lax");
}

#[test]
fn redirect_stays_on_this_server() {
    let server = UiServer::start(&TestEnvironment::new());
    for path in ["//other.example", "/\\other.example", "///other.example"] {
        let response = server.build_request("GET", &format!("{path}?token={}", server.token)).send_request();
        assert_eq!(response.headers["location"], "/other.example");
    }
}

#[test]
fn sign_in_form_returns_to_requested_page_on_this_server() {
    let server = UiServer::start(&TestEnvironment::new());
    for (path, expected) in [("/projects/api", "/projects/api"), ("//other.example", "/other.example")] {
        let request = HttpRequest::new(server.address, "GET", path).with_header("accept", "text/html");
        let html = request.send_request().assert_status(401).body;
        html.assert_contains(&format!("<form action=\"{expected}\">")).assert_not_contains(&server.token);
    }
    HttpRequest::new(server.address, "GET", "/error.css").send_request().assert_status(200);
}

#[test]
fn error_page_shows_submitted_text_as_text() {
    let server = UiServer::start(&TestEnvironment::with_adopted_repo());
    let request = server.build_action("reply", &[("body", "<xmp>")]).with_header("accept", "text/html");
    let response = request.send_request().assert_status(422);
    response.headers["content-type"].assert_contains("text/html");
    response.body.assert_contains("&lt;xmp&gt;").assert_not_contains("<xmp");
}

#[test]
fn cookie_is_found_among_others() {
    let server = UiServer::start(&TestEnvironment::new());
    let cookies = format!("name=Zoë; broken; director-{}={}; z=1", server.address.port(), server.token);
    server.build_request("GET", "/app.js").with_header("cookie", &cookies).send_request().assert_status(200);
}

#[test]
fn host_must_be_address_or_localhost() {
    let server = UiServer::start(&TestEnvironment::new());
    let request = server.build_request("GET", "/app.js");
    for host in ["other.example", "localhost.other.example", "127.0.0.1.other.example", "a@localhost", ""] {
        request.clone().with_header("host", host).send_request().assert_status(403);
    }
    request.clone().without_header("host").send_request().assert_status(403);
    for host in ["localhost:9000", "[::1]:9000"] {
        request.clone().with_header("host", host).send_request().assert_status(200);
    }
}

#[test]
fn action_requires_post_cookie_and_origin() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_event("open-item", "rotate the key");
    let server = UiServer::start(&repo);
    let log = repo.read_log();

    let request = server.build_action("resolve", &[("id", &id)]);
    request.clone().without_header("cookie").send_request().assert_status(401);
    request.clone().without_header("origin").send_request().assert_status(403);
    for origin in ["null", "http://other.example", "http://127.0.0.1:1"] {
        request.clone().with_header("origin", origin).send_request().assert_status(403);
    }
    server.build_request("GET", &format!("/actions/resolve?id={id}")).send_request().assert_status(405);
    assert_eq!(repo.read_log(), log);
    request.send_request().assert_status(200);
}

#[test]
fn request_size_is_limited() {
    let server = UiServer::start(&TestEnvironment::with_adopted_repo());
    server.build_action("reply", &[("body", &"x".repeat(1 << 20))]).send_request().assert_status(413);
    let request = server.build_request("GET", "/app.js");
    request.clone().with_header("padding", &"x".repeat(70_000)).send_request().assert_status(431);
    request.send_request().assert_status(200);
}

#[test]
fn every_response_has_security_headers() {
    let server = UiServer::start(&TestEnvironment::new());
    let mut requests = vec![HttpRequest::new(server.address, "GET", "/")];
    for target in ["/", "/app.js", "/style.css", "/changes", "/missing"] {
        requests.push(server.build_request("GET", target));
    }
    for request in requests {
        let headers = request.send_request().headers;
        headers["content-security-policy"]
            .assert_contains("default-src 'none'")
            .assert_contains("frame-ancestors 'none'")
            .assert_contains("form-action 'self'")
            .assert_not_contains("unsafe");
        assert_eq!(headers["x-content-type-options"], "nosniff");
        assert_eq!(headers["cache-control"], "no-store");
        assert_eq!(headers["referrer-policy"], "same-origin");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn browser_gets_single_use_token() {
    let home = TestEnvironment::new();
    home.write_script("bin/xdg-open", "echo \"$1\" > ~/url.tmp; mv ~/url.tmp ~/url");
    let server = UiServer::start_with_flags(&home, "--port 0");
    wait_until(|| home.get_home_path("url").exists());
    let (address, token) = parse_url(home.read_file("url").trim_end());
    assert_eq!(address, server.address);
    assert_ne!(token, server.token);

    let request = HttpRequest::new(address, "GET", &format!("/?token={token}"));
    request.send_request().assert_status(303).headers["set-cookie"].assert_contains(&server.token);
    request.send_request().assert_status(401);
}
