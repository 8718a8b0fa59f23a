use super::{WEB_PROJECT_KEY, create_two_projects, get_listed_project, get_project_key, merge_api_into_web};
use crate::support::files::assert_no_file_contains;
use crate::support::{TEST_PROJECT_KEY, TEST_REMOTE_URL, TestEnvironment, TextAssertions};

/// One hub, with its checkouts of both projects.
struct Machine {
    api: TestEnvironment,
    web: TestEnvironment,
}

/// The remote is in the first machine's home directory.
fn create_synced_machines() -> [Machine; 2] {
    let machines = [create_two_projects(), create_two_projects()].map(|(api, web)| Machine { api, web });
    machines[0].api.with_home_directory().run_git("init -q --bare remote.git");
    for machine in &machines {
        connect_to_remote(&machine.api, &machines[0].api);
    }
    sync_machines(&[&machines[0], &machines[1], &machines[0]]);
    machines
}

fn connect_to_remote(environment: &TestEnvironment, remote_host: &TestEnvironment) {
    environment.write_config("[sync]\nauto = false\n");
    environment.capture_stdout(&format!("sync init '{}'", remote_host.get_home_path("remote.git").display()));
}

#[track_caller]
fn sync_machines(machines: &[&Machine]) {
    for machine in machines {
        machine.api.with_home_directory().run_director("sync").assert_success();
    }
}

#[test]
fn concurrent_renames_converge_on_newest() {
    let [desk, laptop] = create_synced_machines();
    desk.api.capture_stdout("project rename older");
    laptop.api.capture_stdout("project rename newer");
    sync_machines(&[&laptop, &desk, &laptop]);
    for machine in [desk, laptop] {
        assert_eq!(get_listed_project(&machine.api, TEST_PROJECT_KEY)["name"], "newer");
    }
}

#[test]
fn archiving_travels_and_hides_no_concurrent_question() {
    let [desk, laptop] = create_synced_machines();
    desk.api.capture_stdout("project archive");
    laptop.api.emit_escalation("which region?");
    sync_machines(&[&desk, &laptop, &desk]);
    for machine in [desk, laptop] {
        assert_eq!(get_listed_project(&machine.api, TEST_PROJECT_KEY)["state"], "archived");
        machine.web.capture_stdout("status").assert_contains("which region?");
    }
}

#[test]
fn merge_travels_and_includes_events_of_offline_machine() {
    let [desk, laptop] = create_synced_machines();
    merge_api_into_web(&desk.api);
    laptop.api.emit_event("decision", "written offline");
    sync_machines(&[&desk, &laptop, &desk]);
    for machine in [&desk, &laptop] {
        assert_eq!(get_project_key(&machine.api), WEB_PROJECT_KEY);
        assert_eq!(machine.web.capture_stdout("render").matches("written offline").count(), 1);
    }
}

#[test]
fn main_branches_of_merged_repos_stay_separate_workstreams() {
    let [desk, _] = create_synced_machines();
    let workstream_id = desk.api.adopt_and_get_workstream_id();
    merge_api_into_web(&desk.api);
    sync_machines(&[&desk]);
    // This machine has no checkout of the target, whose id for `main` is therefore unused.
    let server = TestEnvironment::new().create_adopted_repo("api");
    connect_to_remote(&server, &desk.api);
    server.capture_stdout("sync");
    assert_eq!(get_project_key(&server), WEB_PROJECT_KEY);
    assert_eq!(server.adopt_and_get_workstream_id(), workstream_id);
}

#[test]
fn opposite_merges_leave_one_ledger_with_all_events() {
    let [desk, laptop] = create_synced_machines();
    merge_api_into_web(&desk.api);
    laptop.api.capture_stdout("project merge web api");
    desk.api.emit_event("decision", "from the desk");
    laptop.web.emit_event("decision", "from the laptop");
    sync_machines(&[&desk, &laptop, &desk]);
    for checkout in [&desk.api, &desk.web, &laptop.api, &laptop.web] {
        assert_eq!(get_project_key(checkout), WEB_PROJECT_KEY);
        checkout.capture_stdout("brief").assert_contains("from the desk").assert_contains("from the laptop");
    }
}

#[test]
fn merge_finds_target_that_has_another_key_on_this_machine() {
    let [desk, _] = create_synced_machines();
    let local_web = TestEnvironment::new().create_repo_without_remote("web");
    local_web.adopt_repo();
    local_web.run_git("remote add origin https://git.example/acme/web.git");
    local_web.emit_event("decision", "use htmx");
    let local_key = get_project_key(&local_web);
    assert_ne!(local_key, WEB_PROJECT_KEY);
    let local_api = local_web.create_adopted_repo("api");
    merge_api_into_web(&desk.api);
    sync_machines(&[&desk]);
    connect_to_remote(&local_api, &desk.api);
    local_api.capture_stdout("sync");
    assert_eq!(get_project_key(&local_api), local_key);
}

#[test]
fn purge_removes_text_from_both_projects_everywhere() {
    let [desk, laptop] = create_synced_machines();
    let id = desk.api.emit_event("decision", "the codename is heron");
    merge_api_into_web(&desk.api);
    sync_machines(&[&desk, &laptop]);
    laptop.web.run_director(&format!("redact {id} --purge")).assert_success();
    let remote_history = desk.api.with_home_directory().run_git("-C remote.git log -p director-sync");
    remote_history.assert_contains(&id).assert_not_contains("heron");
    sync_machines(&[&desk]);
    for machine in [desk, laptop] {
        assert_no_file_contains(&machine.api.get_hub_path(""), "heron");
    }
}

#[test]
fn detached_checkout_syncs_as_its_own_project() {
    let [desk, laptop] = create_synced_machines();
    let spike = desk.api.create_repo_with_remote("spike", TEST_REMOTE_URL);
    spike.capture_stdout("project detach");
    spike.emit_event("decision", "only in the spike");
    sync_machines(&[&desk, &laptop, &desk]);
    laptop.api.capture_stdout("render --project spike").assert_contains("only in the spike");
    for machine in [&desk, &laptop] {
        machine.api.capture_stdout("render").assert_not_contains("only in the spike");
    }
    assert_ne!(get_project_key(&spike), TEST_PROJECT_KEY);
}
