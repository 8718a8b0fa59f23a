//! The user's notify command, which runs for each new escalation.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::{Value, json};

use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions, wait_until};

/// Configures `script` as the notify command. It runs in the home directory.
fn configure_notifier(environment: &TestEnvironment, script: &str) {
    environment.write_script(environment.get_home_path("notifier"), script);
    environment.write_config("[notify]\ncommand = ['~/notifier', '$(not a shell)']\ntimeout_seconds = 2\n");
}

fn is_notify_queue_empty(environment: &TestEnvironment) -> bool {
    // Not a recursive listing, which could race with the worker's renames.
    let mut entries = std::fs::read_dir(environment.get_hub_path("notify")).unwrap();
    !entries.any(|entry| entry.unwrap().path().extension() == Some("json".as_ref()))
}

#[test]
fn escalation_reply_and_ack_work_across_projects() {
    let home = TestEnvironment::new();
    let api_repo = home.create_repo("api");
    let web_repo = home.create_repo("web");
    api_repo.run_director("adopt --direction").assert_success();
    web_repo.run_director("adopt --direction").assert_success();
    configure_notifier(&home, "{ echo \"$1\"; cat; } >> ~/delivered");

    let question = "Frankfurt or Dublin?\nDublin is cheaper.";
    let question_id = api_repo.with_read_only_hub(|| api_repo.emit_escalation(question));
    api_repo.run_hook("posttooluse", json!({}));
    wait_until(|| is_notify_queue_empty(&home));
    let message = home.read_file("delivered");
    assert_eq!(message, format!("$(not a shell)\n{TEST_PROJECT_KEY}\n{question_id}\n{question}\n"));
    home.capture_stdout("board").assert_contains("needs you (1)");

    let answer_id = home.run_director(&format!("reply {question_id} Frankfurt")).parse_event_id();
    api_repo.get_session_context().assert_contains("A> Frankfurt");
    web_repo.get_session_context().assert_not_contains("Frankfurt");
    api_repo.run_director(&format!("ack {answer_id}")).assert_success();
    home.capture_stdout("board").assert_not_contains("needs you");
    assert_eq!(home.capture_stdout("inbox"), "(none)\n");
    assert_eq!(home.read_file("delivered"), message);
}

/// Asserts that `doctor` reports `keyword` while `failing_script` runs, and that one retry delivers.
fn assert_failed_notification_is_retried(failing_script: &str, keyword: &str) {
    let repo = TestEnvironment::with_adopted_repo();
    configure_notifier(&repo, &format!("[ -e ~/online ] || {{ {failing_script}; }}; cat >> ~/delivered"));
    let question_id = repo.emit_escalation("are you there?");
    wait_until(|| repo.get_doctor_findings("notify").contains(&question_id));
    repo.get_doctor_findings("notify").assert_contains(keyword);

    repo.write_file(repo.get_home_path("online"), "");
    wait_until(|| {
        assert_eq!(repo.run_hook("posttooluse", json!({})), Value::Null);
        is_notify_queue_empty(&repo)
    });
    assert_eq!(repo.read_file(repo.get_home_path("delivered")).matches(&question_id).count(), 1);
}

#[test]
fn notifier_is_retried_after_failure() {
    assert_failed_notification_is_retried("echo no signal >&2; exit 3", "no signal");
}

#[test]
fn notifier_is_retried_after_timeout() {
    assert_failed_notification_is_retried("sleep 600", "timeout of 2s");
}

/// Emits an escalation, and returns its id and the message that the notify command receives.
fn deliver_escalation(body: &str) -> (String, String) {
    let repo = TestEnvironment::with_adopted_repo();
    configure_notifier(&repo, "cat > ~/delivered");
    let question_id = repo.emit_event("open-item --risk escalate --allow-secret", body);
    wait_until(|| is_notify_queue_empty(&repo));
    (question_id, repo.read_file(repo.get_home_path("delivered")))
}

#[test]
fn notifier_receives_escape_sequences_as_plain_text() {
    let (question_id, message) = deliver_escalation("a\u{1b}[2Jb\u{1b}]0;title\u{7}c\u{9b}d\r\ne");
    assert_eq!(message, format!("{TEST_PROJECT_KEY}\n{question_id}\na [2Jb ]0;title c d\ne\n"));
}

#[test]
fn notifier_receives_credential_masked() {
    let mut rng = fastrand::Rng::with_seed(1);
    let password: String = (0..24).map(|_| rng.alphanumeric()).collect();
    let (question_id, message) = deliver_escalation(&format!("is DB_PASSWORD={password} current?"));
    assert_eq!(message, format!("{TEST_PROJECT_KEY}\n{question_id}\nis DB_PASSWORD=[masked] current?\n"));
}

#[test]
fn notifier_receives_long_escalation_truncated_with_its_id() {
    let (question_id, message) = deliver_escalation(&"日".repeat(5000));
    assert!((4090..4096).contains(&message.len()), "{}", message.len());
    assert!(message.starts_with(&format!("{TEST_PROJECT_KEY}\n{question_id}\n日")), "{message}");
    message.assert_contains(&format!("日…\n[truncated: run `director show {question_id} --project "));
}

#[test]
fn escalation_answered_during_outage_is_dropped() {
    let repo = TestEnvironment::with_adopted_repo();
    configure_notifier(&repo, "[ -e ~/online ] || exit 3; cat >> ~/delivered");
    let answered_id = repo.emit_escalation("which region?");
    wait_until(|| repo.get_doctor_findings("notify").contains(&answered_id));
    repo.run_director(&format!("reply {answered_id} Dublin")).assert_success();
    // An attempt that began before the reply must end during the outage.
    std::fs::File::open(repo.get_hub_path("notify/.lock")).unwrap().lock().unwrap();

    repo.write_file(repo.get_home_path("online"), "");
    let open_id = repo.emit_escalation("which plan?");
    wait_until(|| {
        repo.run_hook("posttooluse", json!({}));
        is_notify_queue_empty(&repo)
    });
    let messages = repo.read_file(repo.get_home_path("delivered"));
    assert_eq!(messages, format!("{TEST_PROJECT_KEY}\n{open_id}\nwhich plan?\n"));
}

#[test]
fn stored_error_omits_echoed_event_text() {
    let repo = TestEnvironment::with_adopted_repo();
    configure_notifier(&repo, "{ echo rejected; cat; } >&2; exit 3");
    let question_id = repo.emit_escalation("may we dismiss Lindqvist?");
    let path = repo.get_hub_path(&format!("notify/{question_id}.json"));
    wait_until(|| repo.read_json(&path)["last_error"] != "");
    assert_eq!(repo.read_json(&path)["last_error"], "~/notifier ended with exit status: 3: rejected …");
}

fn accept_connection(listener: &TcpListener) -> TcpStream {
    listener.set_nonblocking(true).unwrap();
    let mut connection = None;
    wait_until(|| {
        match listener.accept() {
            Ok((stream, _)) => connection = Some(stream),
            Err(error) => assert_eq!(error.kind(), ErrorKind::WouldBlock),
        }
        connection.is_some()
    });
    let stream = connection.unwrap();
    stream.set_nonblocking(false).unwrap();
    stream
}

#[test]
fn documented_notify_recipe_posts_question() {
    let repo = TestEnvironment::with_adopted_repo();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut toml_blocks = include_str!("../../docs/questions.md").split("```toml\n");
    let recipe =
        toml_blocks.find(|block| block.starts_with("[notify]")).unwrap().split("```").next().unwrap();
    recipe.assert_contains("https://ntfy.sh");
    repo.write_config(
        &recipe.replace("https://ntfy.sh", &format!("http://{}", listener.local_addr().unwrap())),
    );
    let question_id = repo.emit_escalation("which region?");

    let mut stream = accept_connection(&listener);
    let mut reader = BufReader::new(&stream);
    let header_lines: Vec<String> =
        reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let expected_body = format!("{TEST_PROJECT_KEY}\n{question_id}\nwhich region?\n");
    let mut body = vec![0; expected_body.len()];
    reader.read_exact(&mut body).unwrap();
    stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n").unwrap();

    assert!(header_lines[0].starts_with("POST /"), "{header_lines:?}");
    assert_eq!(String::from_utf8(body).unwrap(), expected_body);
    wait_until(|| is_notify_queue_empty(&repo));
}

#[test]
fn amendment_notifies_only_if_question_changes() {
    let repo = TestEnvironment::with_adopted_repo();
    configure_notifier(&repo, "tail -n 1 >> ~/delivered");
    let mut question_id = repo.emit_escalation("first?");
    for arguments in ["--area api", "second?"] {
        wait_until(|| is_notify_queue_empty(&repo));
        question_id = repo.run_director(&format!("amend {question_id} {arguments}")).parse_event_id();
    }
    wait_until(|| is_notify_queue_empty(&repo));
    assert_eq!(repo.read_file(repo.get_home_path("delivered")), "first?\nsecond?\n");
}

#[test]
fn pending_notification_follows_amendment_and_ends_with_retraction() {
    let repo = TestEnvironment::with_adopted_repo();
    configure_notifier(&repo, "tail -n 1 >> ~/delivered");
    std::fs::create_dir_all(repo.get_hub_path("notify")).unwrap();
    // No worker can deliver while the test holds the queue's lock.
    let queue_lock = std::fs::File::create(repo.get_hub_path("notify/.lock")).unwrap();
    queue_lock.lock().unwrap();
    let amended_id = repo.emit_escalation("kept?");
    let retracted_id = repo.emit_escalation("removed?");
    repo.run_director(&format!("amend {amended_id} --area api")).assert_success();
    repo.run_director(&format!("retract {retracted_id} --why obsolete")).assert_success();
    queue_lock.unlock().unwrap();
    wait_until(|| {
        repo.run_hook("posttooluse", json!({}));
        is_notify_queue_empty(&repo)
    });
    assert_eq!(repo.read_file(repo.get_home_path("delivered")), "kept?\n");
}
