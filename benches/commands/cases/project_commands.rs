//! The subcommands of `project`.

use std::cell::Cell;

use crate::fixture::BenchmarkFixture;
use crate::table::Table;

/// Adds projects to the table's hubs, so no other row should follow.
pub(super) fn measure_project_commands(table: &Table) {
    table.measure_after_write("project list");
    table.measure_row("`project rename`", |fixture| {
        fixture.repo.run_director("project rename before").assert_success();
        fixture.prepare_command("project rename api")
    });
    // A generated log has open questions, so its project cannot be archived.
    for (subcommand, opposite_subcommand) in [("archive", "restore"), ("restore", "archive")] {
        table.measure_row(&format!("`project {subcommand}`"), |fixture| {
            if !fixture.repo.get_home_path("other").exists() {
                fixture.repo.create_adopted_repo("other");
            }
            fixture.repo.run_director(&format!("project {opposite_subcommand} other")).assert_success();
            fixture.prepare_command(&format!("project {subcommand} other"))
        });
    }
    let repo_count = Cell::new(0);
    table.measure_row("`project detach`", |fixture| {
        let name = create_small_project(fixture, &repo_count);
        let repo = fixture.repo.with_directory(fixture.repo.get_home_path(name));
        repo.build_director_command("project detach")
    });
    table.measure_row("`project merge`", |fixture| {
        fixture.prepare_command(&format!("project merge {} api", create_small_project(fixture, &repo_count)))
    });
}

/// Returns the name of a new project with one event.
fn create_small_project(fixture: &BenchmarkFixture, repo_count: &Cell<u32>) -> String {
    repo_count.set(repo_count.get() + 1);
    let name = format!("small-{}", repo_count.get());
    fixture.repo.create_adopted_repo(&name).emit_event("note", "one event");
    name
}
