//! `sync` between two hubs, through a bare remote on the same disk.

use crate::Options;
use crate::fixture::BenchmarkFixture;
use crate::support::log_generator::LogSpec;
use crate::support::{TestEnvironment, run_to_completion};
use crate::table::{EVENT_COUNTS, Table, create_size_table};

pub(super) fn bench_sync(options: &Options) {
    let table = create_size_table(|event_count| {
        vec![create_connected_fixture(&LogSpec::new(event_count, options.seed))]
    });
    table.measure_row("nothing has changed", |fixture| fixture.prepare_command("sync"));
    table.measure_row("send one event", |fixture| fixture.prepare_after_write("sync"));
    table.measure_row("receive one event", |fixture| {
        run_to_completion(fixture.prepare_after_write("sync")).assert_success();
        select_second_hub(fixture).build_director_command("sync")
    });
    bench_first_sync(options);
}

/// Has its own remotes, so that their history does not depend on how often the other rows ran.
fn bench_first_sync(options: &Options) {
    let table = Table::from_columns(
        EVENT_COUNTS
            .into_iter()
            .map(|event_count| vec![create_connected_fixture(&LogSpec::new(event_count, options.seed))])
            .collect(),
    );
    table.measure_row("a second machine's first sync", |fixture| {
        fixture.remove_directories(&["second-hub", "second-data"]);
        select_second_hub(fixture).build_director_command("sync init remote.git")
    });
    table.measure_row("`git clone --bare --no-local` of that remote", |fixture| {
        fixture.remove_directories(&["clone.git"]);
        let mut command = fixture.repo.with_home_directory().build_command("git");
        command.args(["clone", "--quiet", "--bare", "--no-local", "remote.git", "clone.git"]);
        command
    });
}

fn create_connected_fixture(log_spec: &LogSpec) -> BenchmarkFixture {
    let fixture = BenchmarkFixture::for_director(log_spec);
    let home = fixture.repo.with_home_directory();
    home.run_git("init -q --bare remote.git");
    home.run_director("sync init remote.git").assert_success();
    select_second_hub(&fixture).run_director("sync init remote.git").assert_success();
    fixture
}

fn select_second_hub(fixture: &BenchmarkFixture) -> TestEnvironment {
    let home = fixture.repo.with_home_directory();
    home.with_env("DIRECTOR_HUB", home.get_home_path("second-hub"))
        .with_env("XDG_DATA_HOME", home.get_home_path("second-data"))
}
