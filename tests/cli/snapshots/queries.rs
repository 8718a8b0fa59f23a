//! Output of the commands that only read.

use super::sample_hub::{
    ACTIVE_DECISION, ANSWER, CLOSED_ITEM, MAIL, OPEN_ITEM, PROMOTED_DECISION, RESUME_POINT, check_output,
    create_sample_transcript,
};
use super::transcript::Transcript;
use crate::support::TestEnvironment;

#[test]
fn queries_print_placeholders_for_empty_project() {
    let mut transcript = Transcript::new(&TestEnvironment::with_adopted_repo());
    transcript.record_all(&["render", "brief", "status", "board", "open-items", "inbox", "log", "charter"]);
    transcript.record_all(&["render --json", "open-items --json", "inbox --json", "log --json"]);
    transcript.assert_output_snapshot("empty_project");
}

#[test]
fn render_output_matches_snapshot() {
    check_output("render", &["render", "render --project git.example-acme-web --verify", "render --json"]);
}

#[test]
fn brief_output_matches_snapshot() {
    check_output("brief", &["brief", "brief --project git.example-acme-web --json"]);
}

#[test]
fn status_output_matches_snapshot() {
    check_output("status", &["status", "status --project git.example-acme-web", "status --json"]);
}

#[test]
fn board_output_matches_snapshot() {
    check_output("board", &["board", "board --project git.example-acme-web", "board --json"]);
}

#[test]
fn charter_output_matches_snapshot() {
    check_output("charter", &["charter", "charter --json"]);
}

#[test]
fn open_items_output_matches_snapshot() {
    check_output(
        "open_items",
        &[
            "open-items",
            "open-items --all",
            "open-items --all --older-than 2024-01-05",
            "open-items --workstream web-main-231571b3",
            "open-items --json",
        ],
    );
}

#[test]
fn inbox_output_matches_snapshot() {
    check_output("inbox", &["inbox", "inbox --all", "inbox --json"]);
}

#[test]
fn log_output_matches_snapshot() {
    check_output(
        "log",
        &[
            "log",
            "log --all-projects --limit 4",
            "log --type decision --area api",
            "log --since 2024-01-03 --until 2024-01-04",
            "log --limit 2 --json",
        ],
    );
}

#[test]
fn search_output_matches_snapshot() {
    check_output(
        "search",
        &["search pagination", "search pagination --all-projects", "search december", "search CAFÉ --json"],
    );
}

#[test]
fn show_output_matches_snapshot() {
    let mut transcript = create_sample_transcript();
    for id in [ACTIVE_DECISION, PROMOTED_DECISION, CLOSED_ITEM, OPEN_ITEM, ANSWER, RESUME_POINT, MAIL] {
        transcript.record(&format!("show {id}"));
    }
    transcript.record(&format!("show {PROMOTED_DECISION} --json"));
    transcript.assert_output_snapshot("show");
}

#[test]
fn why_output_matches_snapshot() {
    let mut transcript = create_sample_transcript();
    for id in [ACTIVE_DECISION, PROMOTED_DECISION, CLOSED_ITEM, ANSWER, RESUME_POINT] {
        transcript.record(&format!("why {id}"));
    }
    transcript.record(&format!("why {ANSWER} --json"));
    transcript.assert_output_snapshot("why");
}

#[test]
fn report_output_matches_snapshot() {
    let mut transcript = create_sample_transcript();
    // The timeline ends on the current day. The browser test covers it, the styles and the script.
    transcript.add_filter(r"(?s)<figure.*?</figure>", "[TIMELINE]");
    transcript.add_filter(r"(?s)<style>.*?</style>", "[STYLES]");
    transcript.add_filter(r"(?s)<script>.*?</script>", "[SCRIPT]");
    transcript.record("report");
    transcript.assert_output_snapshot("report");
}

#[test]
fn view_output_matches_snapshot() {
    let mut transcript = create_sample_transcript();
    let template = "{{ project }} for {{ options.reader }}\n\
                    {% for item in open_items %}{{ item.id }} {{ item.body | headline(20) }}\n{% endfor %}";
    transcript.environment.write_file("items.j2", template);
    transcript.record_all(&[
        "view board",
        "view board --all-projects",
        "view ./items.j2 --set reader=me --verify",
    ]);
    transcript.assert_output_snapshot("view");
}

#[test]
fn version_output_matches_snapshot() {
    check_output("version", &["version", "--version"]);
}
