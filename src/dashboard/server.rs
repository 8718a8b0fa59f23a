//! Starts the server, and runs it until the process ends.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use super::access::{AccessControl, TOKEN_PARAMETER};
use super::listen_address::ListenAddress;
use super::listener::{LOOPBACK_ADDRESS, Listeners, accept_connections, bind_listeners};
use super::routes::Router;
use super::worker::WorkerLauncher;
use crate::service::workspace::Workspace;
use crate::store::server_records::ServerRecord;
use crate::util::error::Result;

#[derive(Debug)]
pub(crate) struct ServerOptions {
    /// `None` selects a free port near the default one, and 0 any free port.
    pub(crate) port: Option<u16>,
    /// An address to listen on besides the loopback address. Notifications link to it.
    pub(crate) listen_address: Option<ListenAddress>,
}

#[derive(Debug)]
pub(crate) struct DashboardServer {
    listeners: Listeners,
    network_address: Option<IpAddr>,
    access: Arc<AccessControl>,
    router: Arc<Router>,
    _record: Option<ServerRecord>,
}

impl DashboardServer {
    /// Connections wait from now on, until [`Self::serve_requests`] accepts them.
    pub(crate) fn bind(workspace: &Workspace, options: &ServerOptions) -> Result<Self> {
        let mut port = options.port;
        if let Some(address) = options.listen_address {
            port = address.select_port(port)?;
        }
        let listen_address = options.listen_address.map(|address| address.ip_address);
        let network_address = listen_address.filter(|address| *address != LOOPBACK_ADDRESS);
        let mut addresses = vec![LOOPBACK_ADDRESS];
        addresses.extend(network_address);
        let listeners = bind_listeners(&addresses, port)?;

        let directories = workspace.get_directories();
        let mut record = None;
        if let Some(address) = listen_address {
            record = Some(ServerRecord::create(directories, &format_origin(address, listeners.port))?);
        }
        let access = Arc::new(AccessControl::new(listeners.port)?);
        let launcher = WorkerLauncher::new(directories)?;
        let router = Arc::new(Router::new(Arc::clone(&access), launcher, directories.clone()));
        Ok(Self { listeners, network_address, access, router, _record: record })
    }

    pub(crate) fn format_loopback_url(&self) -> String {
        self.format_url(LOOPBACK_ADDRESS, self.access.get_token())
    }

    /// Returns the URL for other devices, if the server listens on a second address.
    pub(crate) fn format_network_url(&self) -> Option<String> {
        Some(self.format_url(self.network_address?, self.access.get_token()))
    }

    /// Returns a URL that works once, since other users can read a browser's arguments.
    pub(crate) fn create_single_use_url(&self) -> Result<String> {
        Ok(self.format_url(LOOPBACK_ADDRESS, &self.access.create_single_use_token()?))
    }

    fn format_url(&self, address: IpAddr, token: &str) -> String {
        format!("{}/?{TOKEN_PARAMETER}={token}", format_origin(address, self.listeners.port))
    }

    /// Returns only if it cannot start.
    pub(crate) fn serve_requests(self) -> Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let _context = runtime.enter();
        for socket in self.listeners.sockets {
            let listener = tokio::net::TcpListener::from_std(socket)?;
            runtime.spawn(accept_connections(listener, Arc::clone(&self.router)));
        }
        runtime.block_on(std::future::pending())
    }
}

fn format_origin(address: IpAddr, port: u16) -> String {
    format!("http://{}", SocketAddr::new(address, port))
}
