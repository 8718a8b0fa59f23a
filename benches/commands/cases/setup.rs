//! Commands that set up plugins, the gate, a direction or sync.

use crate::Options;
use crate::fixture::BenchmarkFixture;
use crate::support::log_generator::LogSpec;
use crate::table::create_size_table;

/// Each command line, and a script that resets the state so that every run does the full work.
/// Both run in the directory of the plugin `mine`.
const SETUP_CASES: [(&str, &str); 11] = [
    ("plugin new fresh", "rm -rf fresh"),
    ("plugin build", "true"),
    ("plugin test", "true"),
    ("plugin add mine.j2", "rm -rf ~/.config/director/plugins"),
    ("plugin update mine --yes", "director plugin add --force mine.j2 && echo >> mine.j2"),
    ("plugin remove mine", "director plugin add --force mine.j2"),
    ("plugin trust", "director plugin trust --revoke"),
    ("gate --install", "rm -f ../.git/hooks/pre-push*"),
    ("adopt --direction", "rm -f ../AGENTS.md ../CLAUDE.md"),
    (
        "sync init ../../remote.git",
        "rm -rf ~/remote.git ~/.local/share/director/sync && git init -q --bare ~/remote.git",
    ),
    ("sync disconnect", "director sync init ~/remote.git"),
];

pub(super) fn bench_setup(options: &Options) {
    let table = create_size_table(|event_count| {
        vec![create_fixture_with_plugin(&LogSpec::new(event_count, options.seed))]
    });
    for (command_line, reset_script) in SETUP_CASES {
        let label_words: Vec<&str> = command_line.split(' ').take(2).collect();
        table.measure_row(&format!("`{}`", label_words.join(" ")), |fixture| {
            let plugin = fixture.repo.with_directory("mine");
            plugin.run_shell(reset_script).assert_success();
            plugin.build_director_command(command_line)
        });
    }
}

fn create_fixture_with_plugin(log_spec: &LogSpec) -> BenchmarkFixture {
    let fixture = BenchmarkFixture::for_director(log_spec);
    fixture.repo.run_director("plugin new mine").assert_success();
    fixture.repo.write_file(".director.toml", "[projections]\nbrief = './mine/mine.j2'\n");
    fixture
}
