//! Sync works whatever state its mirror is in, and whatever the user's git config says.

use super::{
    connect_to_remote, create_machine, create_machines, find_mirror_path, read_remote_history, sync_machines,
};
use crate::support::{TestEnvironment, TextAssertions};

const TRUNCATE_HEAD_COMMIT: &str = "id=$(git --git-dir . rev-parse origin/director-sync)
    object=objects/$(echo $id | sed 's|..|&/|') && rm $object && : > $object";

fn run_in_mirror(machine: &TestEnvironment, script: &str) {
    machine.with_directory(find_mirror_path(machine)).run_shell(script).assert_success();
}

/// Asserts that one sync of `machine` both sends and receives an event. Returns its stderr.
#[track_caller]
fn assert_sync_exchanges_events(machine: &TestEnvironment, peer: &TestEnvironment) -> String {
    let received_id = peer.emit_event("note", "from the peer");
    sync_machines(&[peer]);
    let sent_id = machine.emit_event("note", "from this machine");
    let stderr = machine.capture_stderr("sync");
    sync_machines(&[peer]);
    machine.run_director(&format!("show {received_id}")).assert_success();
    peer.run_director(&format!("show {sent_id}")).assert_success();
    stderr
}

#[test]
fn sync_recreates_damaged_mirror() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    let damage_scripts = [
        TRUNCATE_HEAD_COMMIT,
        ": > refs/remotes/origin/director-sync",
        ": > HEAD",
        "echo '[broken' > config",
        "echo broken > shallow",
        "echo broken > packed-refs",
        "rm -r objects",
        "rm -rf \"$PWD\"",
    ];
    for script in damage_scripts {
        run_in_mirror(&laptop, script);
        assert_sync_exchanges_events(&laptop, &desktop).assert_contains("mirror was damaged");
    }
}

#[test]
fn sync_works_without_mirror_config() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    run_in_mirror(&laptop, "rm config");
    assert_sync_exchanges_events(&laptop, &desktop);
}

#[test]
fn sync_reads_url_from_damaged_mirror_without_remote_record() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    run_in_mirror(&laptop, "rm ../remote.json && rm -r objects");
    assert_sync_exchanges_events(&laptop, &desktop);
}

#[test]
fn sync_init_repairs_mirror_after_loss_of_url() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    run_in_mirror(&laptop, "rm ../remote.json && echo '[broken' > config");
    laptop.run_director("sync").assert_failure(1, "director sync init REMOTE");
    connect_to_remote(&laptop, &laptop);
    assert_sync_exchanges_events(&laptop, &desktop);
}

#[test]
fn failed_sync_init_keeps_previous_remote() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    laptop.run_director("sync init missing.git").assert_failure(1, "missing.git");
    assert_sync_exchanges_events(&laptop, &desktop);
}

#[test]
fn charter_edit_is_no_conflict_after_mirror_is_recreated() {
    let [laptop] = create_machines(["laptop"]);
    laptop.write_file(laptop.get_charter_path(), "Goal: first\n");
    sync_machines(&[&laptop]);
    laptop.write_file(laptop.get_charter_path(), "Goal: second\n");
    run_in_mirror(&laptop, TRUNCATE_HEAD_COMMIT);
    sync_machines(&[&laptop]);
    assert_eq!(laptop.read_file(laptop.get_charter_path()), "Goal: second\n");
    read_remote_history(&laptop).assert_contains("Goal: second");
}

#[test]
fn recreated_mirror_does_not_keep_redacted_text() {
    let [laptop] = create_machines(["laptop"]);
    let event_id = laptop.emit_event("note", "confidential text");
    sync_machines(&[&laptop]);
    laptop.run_director(&format!("redact {event_id}")).assert_success();
    sync_machines(&[&laptop]);
    run_in_mirror(&laptop, "rm -r objects");
    sync_machines(&[&laptop]);
    laptop
        .run_git(&format!("--git-dir '{}' cat-file --batch-all-objects --batch", find_mirror_path(&laptop)))
        .assert_contains(&event_id)
        .assert_not_contains("confidential text");
}

#[test]
fn rejected_push_does_not_recreate_shallow_mirror() {
    let [laptop] = create_machines(["laptop"]);
    run_in_mirror(&laptop, "git --git-dir . rev-parse origin/director-sync > shallow && touch marker");
    laptop.write_script(laptop.get_home_path("remote.git/hooks/pre-receive"), "exit 1");
    laptop.emit_event("note", "rejected");
    laptop.run_director("sync").assert_failure(1, "declined");
    run_in_mirror(&laptop, "test -e marker");
}

#[test]
fn sync_removes_stale_locks() {
    // A git without reftable ignores the variable.
    for ref_format in ["files", "reftable"] {
        let [desktop] = create_machines(["desktop"]);
        let laptop = create_machine("laptop").with_env("GIT_DEFAULT_REF_FORMAT", ref_format);
        connect_to_remote(&laptop, &desktop);
        run_in_mirror(
            &laptop,
            "touch shallow.lock packed-refs.lock packed-refs.new
             if [ -d reftable ]; then touch reftable/tables.list.lock
             else touch refs/outgoing.lock refs/remotes/origin/director-sync.lock; fi",
        );
        assert_eq!(assert_sync_exchanges_events(&laptop, &desktop), "");
        run_in_mirror(&laptop, "test -z \"$(find . -name '*.lock' -o -name '*.new')\"");
    }
}

#[test]
fn sync_adopts_object_format_of_remote() {
    for (remote_format, default_format) in [("sha1", "sha256"), ("sha256", "sha1")] {
        let [laptop, desktop] = ["laptop", "desktop"]
            .map(|name| create_machine(name).with_env("GIT_DEFAULT_HASH", default_format));
        laptop
            .with_home_directory()
            .run_git(&format!("init -q --bare --object-format={remote_format} remote.git"));
        // The remote is empty for the first machine only.
        connect_to_remote(&laptop, &laptop);
        connect_to_remote(&desktop, &laptop);
        assert_sync_exchanges_events(&laptop, &desktop);

        run_in_mirror(&laptop, "rm -r objects");
        assert_sync_exchanges_events(&laptop, &desktop);
    }
}

#[test]
fn sync_ignores_global_git_config_for_source_repos() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    let home = laptop.with_home_directory();
    home.run_git("init -q --bare other.git");
    home.write_script(
        "hooks/reference-transaction",
        "case $(git rev-parse --git-dir) in *repo.git) exit 1; esac",
    );
    let settings = [
        "push.pushOption ci.skip",
        "push.gpgSign true",
        "push.recurseSubmodules only",
        "remote.origin.fetch +refs/notes/missing:refs/notes/missing",
        "remote.origin.mirror true",
        "remote.origin.pushurl \"$HOME/other.git\"",
        "core.hooksPath \"$HOME/hooks\"",
    ];
    for setting in settings {
        home.run_git(&format!("config --global {setting}"));
    }
    assert_eq!(assert_sync_exchanges_events(&laptop, &desktop), "");
    assert_eq!(home.run_git("-C other.git for-each-ref"), "");
}

#[test]
fn sync_applies_global_url_rewrite() {
    let [desktop] = create_machines(["desktop"]);
    let laptop = create_machine("laptop");
    laptop.run_git(&format!("config --global 'url.{}/.insteadOf' /alias/", desktop.home_directory.display()));
    laptop.run_director("sync init /alias/remote.git").assert_success();
    assert_sync_exchanges_events(&laptop, &desktop);
}
