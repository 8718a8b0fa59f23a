//! One file for each command. Each parses its arguments, calls a lower layer, and prints the result.

mod ack;
mod adopt;
mod amend;
mod board;
mod brief;
mod charter;
mod complete;
mod doctor;
mod done;
mod emit;
mod gate;
mod history;
mod import;
mod inbox;
mod install;
mod mcp;
mod open;
mod open_items;
mod pin;
mod plugin;
mod project;
mod promote;
mod redact;
mod render;
mod reopen;
mod repair;
mod reply;
mod report;
mod resolve;
mod retract;
mod show;
mod status;
mod statusline;
mod sync;
mod triage;
mod ui;
mod view;
mod why;

use super::ui::Ui;
use super::{build_minimal_command, help};
use crate::agent::client::get_session_id;
use crate::config::dirs::AppDirectories;
use crate::dashboard::DASHBOARD_WORKER_SUBCOMMAND;
use crate::mcp::WORKER_SUBCOMMAND;
use crate::service::background::BackgroundJob;
use crate::service::maintenance::{run_command_maintenance, update_fleet};
use crate::service::notify::deliver_notifications;
use crate::service::query::resolve::resolve_project;
use crate::service::query::search::indexing::update_search_index;
use crate::service::session_project::select_checkout_for_command;
use crate::service::snapshot::HubSnapshot;
use crate::service::sync::run_background_sync;
use crate::service::workspace::Workspace;
use crate::service::write::session::record_heartbeat;
use crate::util::clock::Clock;
use crate::util::diagnostics::Diagnostics;
use crate::util::error::{Context, Result, WithHint};
use crate::util::lock::COMMAND_LOCK_TIMEOUT;
use crate::util::process::VERSION_TEXT;
use crate::view::precompile::precompile_plugins;
use crate::view::renderer::ViewRenderer;

/// Formats the last section of a command's help.
macro_rules! format_examples {
    ($($line:literal),*) => { concat!("Examples:", $("\n  ", $line),*) };
}
use format_examples;

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Install the hooks and slash commands for agent clients
    Install(install::InstallArgs),
    /// Remove the hooks and slash commands from agent clients
    Uninstall(install::InstallArgs),
    /// Add a repo to the hub
    Adopt(adopt::AdoptArgs),
    /// List, rename, archive, restore, merge or detach projects
    Project(project::ProjectCommandArgs),
    /// Print or replace a project's charter
    Charter(charter::CharterArgs),
    /// Import decision records, beads issues or an MCP memory file
    Import(import::ImportArgs),
    /// Check the installation, the hooks and the hub for problems
    Doctor(doctor::DoctorArgs),
    /// List the workstreams and the questions that block them
    Status(status::StatusArgs),
    /// Print one line for a shell prompt or Claude Code's status line
    #[command(after_help = format_examples!("director statusline", "PS1='$(director statusline) \\$ '"))]
    Statusline,
    /// List the projects with their stage and next action
    Board(board::BoardArgs),
    /// Summarize each project's current state, or a period
    Brief(brief::BriefArgs),
    /// Print the digest: open items, resume points and decisions
    Render(render::RenderArgs),
    /// List open items or waiting questions, with their full text
    OpenItems(open_items::OpenItemsArgs),
    /// List unacknowledged mail and answers
    Inbox(inbox::InboxArgs),
    /// List probably stale entries, with commands to correct them
    Triage(triage::TriageArgs),
    /// Export the hub as one HTML page
    Report(report::ReportArgs),
    /// Answer questions and search all history in the browser
    Ui(ui::UiArgs),
    /// List events, newest first
    Log(history::LogArgs),
    /// Search the text of all events, including retired ones
    Search(history::SearchArgs),
    /// Print one event in full
    Show(show::ShowArgs),
    /// Print an event with its predecessors and successors
    Why(why::WhyArgs),
    /// Record a decision, open item, handoff or note
    Emit(emit::EmitArgs),
    /// Close open items
    Resolve(resolve::ResolveArgs),
    /// Change an entry's body, area, risk, paths or workstream
    Amend(amend::AmendArgs),
    /// Remove a wrong entry from every live view
    Retract(retract::RetractArgs),
    /// Restore a closed item, a superseded decision or a retracted entry
    Reopen(reopen::ReopenArgs),
    /// Answer a question and close it
    Reply(reply::ReplyArgs),
    /// Acknowledge mail, which removes it from the inbox
    Ack(ack::AckArgs),
    /// Include decisions in the context of every session
    Pin(pin::PinArgs),
    /// Remove the pin from decisions
    Unpin(pin::PinArgs),
    /// Retire decisions that have been moved to a document
    Promote(promote::PromoteArgs),
    /// Print a session's initial context, for a client without hooks
    #[command(after_help = format_examples!("director open"))]
    Open,
    /// Serve the ledger to an MCP client on standard input and output
    #[command(after_help = format_examples!("director mcp"))]
    Mcp,
    /// Add this session to the fleet
    #[command(after_help = format_examples!("director register"))]
    Register,
    /// Mark this session as active
    #[command(after_help = format_examples!("director heartbeat"))]
    Heartbeat,
    /// End this session, or archive a workstream's sessions
    Done(done::DoneArgs),
    /// Archive a finished workstream, and list its open items
    Complete(complete::CompleteArgs),
    /// Fail if there are commits that no handoff covers
    Gate(gate::GateArgs),
    /// Run a plugin or a built-in view
    View(view::ViewArgs),
    /// Create, test, install and trust plugins
    Plugin(plugin::PluginArgs),
    /// Synchronize the hub with other machines through git
    Sync(sync::SyncArgs),
    /// Remove corrupt lines from a log, and recover their events
    Repair(repair::RepairArgs),
    /// Remove an event's text from every copy of the log
    Redact(redact::RedactArgs),
    /// Print completions for a shell
    #[command(after_help = format_examples!("director completions bash > ~/.local/share/bash-completion/completions/director"))]
    Completions {
        /// The shell to generate completions for
        shell: clap_complete::Shell,
    },
    /// Print the man page
    #[command(after_help = format_examples!("director man > ~/.local/share/man/man1/director.1"))]
    Man,
    /// Print the version
    #[command(after_help = format_examples!("director version"))]
    Version,
    #[command(name = WORKER_SUBCOMMAND, hide = true)]
    McpWorker,
    #[command(name = DASHBOARD_WORKER_SUBCOMMAND, hide = true)]
    UiWorker,
    #[command(name = BackgroundJob::Notify.get_subcommand(), hide = true)]
    BackgroundNotify,
    #[command(name = BackgroundJob::Compile.get_subcommand(), hide = true)]
    BackgroundCompile,
    #[command(name = BackgroundJob::Sync.get_subcommand(), hide = true)]
    BackgroundSync,
    #[command(name = BackgroundJob::Index.get_subcommand(), hide = true)]
    BackgroundIndex { project: String },
    #[command(name = BackgroundJob::Fleet.get_subcommand(), hide = true)]
    BackgroundFleet { project: String },
}

pub(super) fn run_command(ui: &Ui, command: Command) -> Result<()> {
    match command {
        Command::Install(args) => install::run_install(ui, args),
        Command::Uninstall(args) => install::run_uninstall(ui, args),
        Command::Adopt(args) => adopt::run_adopt(ui, &prepare_directory_workspace(ui)?, &args),
        Command::Project(args) => project::run_project(ui, &prepare_directory_workspace(ui)?, &args),
        Command::Import(args) => import::run_import(ui, &prepare_workspace(ui)?, &args),
        Command::Charter(args) => charter::run_charter(ui, &prepare_workspace(ui)?, &args),
        // Doctor sees pending work as it is, and its findings include the diagnostics.
        Command::Doctor(args) => doctor::run_doctor(ui, &open_workspace(&Diagnostics::default())?, &args),
        Command::Status(args) => status::run_status(ui, &prepare_workspace(ui)?, &args),
        Command::Statusline => statusline::run_statusline(ui),
        Command::Board(args) => board::run_board(ui, &prepare_workspace(ui)?, &args),
        Command::Brief(args) => brief::run_brief(ui, &prepare_workspace(ui)?, &args),
        Command::Render(args) => render::run_render(ui, &prepare_workspace(ui)?, &args),
        Command::OpenItems(args) => open_items::run_open_items(ui, &prepare_workspace(ui)?, &args),
        Command::Inbox(args) => inbox::run_inbox(ui, &prepare_workspace(ui)?, &args),
        Command::Triage(args) => triage::run_triage(ui, &prepare_workspace(ui)?, &args),
        Command::Report(args) => report::run_report(ui, &prepare_workspace(ui)?, &args),
        Command::Ui(args) => ui::run_ui(ui, &prepare_directory_workspace(ui)?, &args),
        Command::UiWorker => ui::run_ui_worker(),
        Command::Log(args) => history::run_log(ui, &prepare_workspace(ui)?, &args),
        Command::Search(args) => history::run_search(ui, &prepare_workspace(ui)?, &args),
        Command::Show(args) => show::run_show(ui, &prepare_workspace(ui)?, &args),
        Command::Why(args) => why::run_why(ui, &prepare_workspace(ui)?, &args),
        Command::Emit(args) => emit::run_emit(ui, &prepare_workspace(ui)?, &args),
        Command::Resolve(args) => resolve::run_resolve(ui, &prepare_workspace(ui)?, &args),
        Command::Amend(args) => amend::run_amend(ui, &prepare_workspace(ui)?, &args),
        Command::Retract(args) => retract::run_retract(ui, &prepare_workspace(ui)?, &args),
        Command::Reopen(args) => reopen::run_reopen(ui, &prepare_workspace(ui)?, &args),
        Command::Reply(args) => reply::run_reply(ui, &prepare_workspace(ui)?, &args),
        Command::Ack(args) => ack::run_ack(ui, &prepare_workspace(ui)?, &args),
        Command::Pin(args) => pin::run_pin(ui, &prepare_workspace(ui)?, &args),
        Command::Unpin(args) => pin::run_unpin(ui, &prepare_workspace(ui)?, &args),
        Command::Promote(args) => promote::run_promote(ui, &prepare_workspace(ui)?, &args),
        Command::Open => open::run_open(ui, &prepare_workspace(ui)?),
        Command::Mcp => mcp::run_mcp(),
        Command::McpWorker => mcp::run_mcp_worker(),
        Command::Register | Command::Heartbeat => run_heartbeat(ui, &prepare_workspace(ui)?),
        Command::Done(args) => done::run_done(ui, &prepare_workspace(ui)?, &args),
        Command::Complete(args) => complete::run_complete(ui, &prepare_workspace(ui)?, &args),
        Command::Gate(args) => gate::run_gate(ui, &args),
        Command::View(args) => view::run_view(ui, &prepare_workspace(ui)?, &args),
        Command::Plugin(args) => plugin::run_plugin(ui, &prepare_workspace(ui)?, &args),
        Command::Sync(args) => sync::run_sync(ui, &prepare_workspace(ui)?, &args),
        Command::Repair(args) => repair::run_repair(ui, &prepare_workspace(ui)?, &args),
        Command::Redact(args) => redact::run_redact(ui, &prepare_workspace(ui)?, &args),
        Command::Completions { shell } => run_completions(ui, shell),
        Command::Man => {
            ui.print_text(&help::render_man_page(help::build_public_command(&build_minimal_command()))?)
        }
        Command::Version => ui.print_text(VERSION_TEXT),
        Command::BackgroundNotify => deliver_notifications(&open_workspace(ui.get_diagnostics())?),
        Command::BackgroundIndex { project } => {
            update_search_index(&open_workspace(ui.get_diagnostics())?, &project)
        }
        Command::BackgroundFleet { project } => {
            update_fleet(&open_workspace(ui.get_diagnostics())?, &project)
        }
        Command::BackgroundSync => run_background_sync(&open_workspace(ui.get_diagnostics())?),
        Command::BackgroundCompile => run_background_compile(&open_workspace(ui.get_diagnostics())?),
    }
}

pub(super) fn run_view_help(ui: &Ui, args: &view::ViewArgs) -> Result<()> {
    view::help::print_view_help(ui, &open_workspace(ui.get_diagnostics())?, args)
}

fn open_workspace(diagnostics: &Diagnostics) -> Result<Workspace> {
    let working_directory = std::env::current_dir()
        .context("the working directory no longer exists")
        .with_hint("change to another directory")?;
    let workspace = Workspace::open(
        AppDirectories::from_env()?,
        &working_directory,
        COMMAND_LOCK_TIMEOUT,
        Clock::System,
        diagnostics.clone(),
    )?;
    Ok(workspace.with_session_id(get_session_id()))
}

/// Opens the workspace, and does the work that precedes every command on the hub.
fn prepare_workspace(ui: &Ui) -> Result<Workspace> {
    let workspace = select_checkout_for_command(open_workspace(ui.get_diagnostics())?)?;
    run_command_maintenance(&workspace);
    Ok(workspace)
}

/// As [`prepare_workspace`], for a command that is about the current repo even if the session's project is another.
fn prepare_directory_workspace(ui: &Ui) -> Result<Workspace> {
    let workspace = open_workspace(ui.get_diagnostics())?;
    run_command_maintenance(&workspace);
    Ok(workspace)
}

fn run_heartbeat(ui: &Ui, workspace: &Workspace) -> Result<()> {
    ui.print_pending_notice(record_heartbeat(workspace, get_session_id())?);
    Ok(())
}

fn run_completions(ui: &Ui, shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(
        shell,
        &mut help::build_public_command(&build_minimal_command()),
        "director",
        &mut script,
    );
    ui.print_text(str::from_utf8(&script)?)
}

fn run_background_compile(workspace: &Workspace) -> Result<()> {
    let renderer = ViewRenderer::new(workspace, &HubSnapshot::open(workspace))?;
    precompile_plugins(&renderer, &resolve_project(workspace, None)?)
}
