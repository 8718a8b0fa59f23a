use std::io;

use crate::cli::ui::{Ui, write_stdout};
use crate::dashboard::{DEFAULT_PORT, DashboardServer, ListenAddress, ServerOptions, serve_worker_request};
use crate::service::workspace::Workspace;
use crate::util::error::Result;

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!("director ui", "director ui --no-open --listen 100.64.0.7"))]
pub(in crate::cli) struct UiArgs {
    #[arg(long, help = format!("The port, or 0 for any. Without it, the first free port from {DEFAULT_PORT} on"))]
    port: Option<u16>,
    /// Print the URL without opening a browser
    #[arg(long)]
    no_open: bool,
    /// Also listen on this IP or IP:PORT of a private network, and link notifications to it
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<String>,
}

pub(super) fn run_ui(ui: &Ui, workspace: &Workspace, args: &UiArgs) -> Result<()> {
    let listen_address = args.listen.as_deref().map(ListenAddress::parse).transpose()?;
    let options = ServerOptions { port: args.port, listen_address };
    let server = DashboardServer::bind(workspace, &options)?;
    // One write, since a script can close the pipe after the first line.
    let mut urls = format!("{}\n", server.format_loopback_url());
    if let Some(network_url) = server.format_network_url() {
        urls.extend([&network_url, "\n"]);
    }
    ui.print_text(&urls)?;
    ui.print_diagnostics();
    if listen_address.is_some_and(ListenAddress::is_localhost) {
        print_warning(
            "--listen names a loopback address, which no other device can reach; for a phone, give this \
             machine's IP address on the private network",
        );
    } else if listen_address.is_some() {
        print_warning(
            "open the second URL once on your other device. HTTP is unencrypted, so anyone who can read \
             that network's traffic gets the token and the ledger",
        );
    }
    if workspace.get_agent_session_id().is_some() {
        print_warning(
            "this server runs in an agent's session, so it acts as that agent and cannot answer questions; \
             start `director ui` in your own terminal to answer them",
        );
    }
    ui.print_notice("Press Ctrl+C to stop.");
    if !args.no_open {
        let url = server.create_single_use_url()?;
        // A launcher can wait until the page has loaded.
        std::thread::Builder::new().spawn(move || open_browser(&url))?;
    }
    server.serve_requests()
}

fn open_browser(url: &str) {
    // The error quotes the launcher's arguments, which contain the token.
    if open::that_detached(url).is_err() {
        print_warning("cannot start a browser; open the URL above yourself");
    }
}

fn print_warning(message: &str) {
    Ui::new().print_notice(&format!("director: {message}"));
}

pub(super) fn run_ui_worker() -> Result<()> {
    write_stdout(&serve_worker_request(io::stdin().lock())?)
}
