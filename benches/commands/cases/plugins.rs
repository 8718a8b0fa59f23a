//! Views with and without compiled code in the cache.

use std::fs;
use std::path::PathBuf;

use crate::Options;
use crate::fixture::BenchmarkFixture;
use crate::measurement::measure_fixtures;
use crate::support::TestEnvironment;
use crate::support::log_generator::LogSpec;
use crate::table::{format_memory, format_times, print_header, print_row};

pub(super) fn bench_plugins(options: &Options) {
    print_header(&["ms, 10,000 events", "First run", "Warm", "Peak MB, warm"]);
    let fixture = BenchmarkFixture::for_director(&LogSpec::new(10_000, options.seed));
    let mut plugin_paths = list_built_plugins(options);
    plugin_paths.push(create_template_plugin(&fixture.repo));
    plugin_paths.sort_by(|left, right| left.file_stem().cmp(&right.file_stem()));

    let installed_directory = fixture.repo.get_config_path("plugins");
    fs::create_dir_all(&installed_directory).unwrap();
    bench_view(&fixture, "render");
    for plugin_path in plugin_paths {
        fs::copy(&plugin_path, installed_directory.join(plugin_path.file_name().unwrap())).unwrap();
        bench_view(&fixture, &format!("view {}", plugin_path.file_stem().unwrap().display()));
    }
}

fn list_built_plugins(options: &Options) -> Vec<PathBuf> {
    let Some(plugin_directory) = &options.plugin_directory else {
        return Vec::new();
    };
    fs::read_dir(plugin_directory).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn create_template_plugin(repo: &TestEnvironment) -> PathBuf {
    repo.run_director("plugin new template").assert_success();
    repo.resolve_path("template/template.j2")
}

fn bench_view(fixture: &BenchmarkFixture, command_line: &str) {
    let fixtures = std::slice::from_ref(fixture);
    let cold_measurements = measure_fixtures(fixtures, |fixture| {
        fixture.remove_directories(&[".cache"]);
        fixture.prepare_after_write(command_line)
    });
    let warm_measurements = measure_fixtures(fixtures, |fixture| fixture.prepare_after_write(command_line));
    print_row(&[
        format!("`{command_line}`"),
        format_times(&cold_measurements),
        format_times(&warm_measurements),
        format_memory(&warm_measurements),
    ]);
}
