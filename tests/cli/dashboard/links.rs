//! The link to its question that a notification gets while `director ui --listen` runs.

use crate::support::ui_server::UiServer;
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions, wait_until};

const LISTEN_FLAGS: &str = "--no-open --port 0 --listen 127.0.0.1";

struct Notification {
    question_id: String,
    url_variable: String,
    message: String,
}

fn deliver_escalation(repo: &TestEnvironment, body: &str) -> Notification {
    let home = repo.with_home_directory();
    home.write_script("notifier", "printf %s \"$DIRECTOR_URL\" > url; cat > message; touch delivered");
    home.write_config("[notify]\ncommand = ['~/notifier']\n");
    let question_id = repo.with_env("DIRECTOR_URL", "inherited").emit_escalation(body);
    wait_until(|| home.resolve_path("delivered").exists());
    Notification { question_id, url_variable: home.read_file("url"), message: home.read_file("message") }
}

#[track_caller]
fn assert_notification_has_no_link(repo: &TestEnvironment) {
    let notification = deliver_escalation(repo, "Frankfurt?");
    assert_eq!(notification.url_variable, "");
    assert_eq!(
        notification.message,
        format!("{TEST_PROJECT_KEY}\n{}\nFrankfurt?\n", notification.question_id)
    );
}

#[test]
fn notification_links_to_question() {
    let repo = TestEnvironment::with_adopted_repo();
    let server = UiServer::start_with_flags(&repo, LISTEN_FLAGS);
    let Notification { question_id, url_variable, message } = deliver_escalation(&repo, "Frankfurt?");
    let path = format!("/projects/{TEST_PROJECT_KEY}/events/{question_id}");
    assert_eq!(url_variable, format!("http://{}{path}", server.address));
    assert_eq!(message, format!("{TEST_PROJECT_KEY}\n{question_id}\nFrankfurt?\n{url_variable}\n"));
    server.fetch_page(&path).assert_contains("Frankfurt?");

    repo.run_shell(&format!("grep -rqF {} ~", server.token)).assert_exit_code(1);
    repo.run_shell(&format!("grep -rqF {} ~/.director", server.address)).assert_exit_code(1);
}

#[test]
fn truncated_notification_keeps_link() {
    let repo = TestEnvironment::with_adopted_repo();
    let _server = UiServer::start_with_flags(&repo, LISTEN_FLAGS);
    let notification = deliver_escalation(&repo, &"word ".repeat(1000));
    assert_eq!(notification.message.len(), 4095);
    assert_eq!(notification.message.lines().last(), Some(notification.url_variable.as_str()));
}

#[test]
fn ended_server_gives_no_link() {
    let repo = TestEnvironment::with_adopted_repo();
    drop(UiServer::start_with_flags(&repo, LISTEN_FLAGS));
    assert_notification_has_no_link(&repo);
}

#[test]
fn server_without_listen_gives_no_link() {
    let repo = TestEnvironment::with_adopted_repo();
    let _server = UiServer::start(&repo);
    assert_notification_has_no_link(&repo);
}

#[test]
fn server_of_other_hub_gives_no_link() {
    let repo = TestEnvironment::with_adopted_repo();
    let _server = UiServer::start_with_flags(&repo.with_env("DIRECTOR_HUB", "~/other-hub"), LISTEN_FLAGS);
    assert_notification_has_no_link(&repo);
}
