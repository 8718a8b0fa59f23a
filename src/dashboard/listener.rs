//! Binds the listening sockets, and serves their connections.

use std::convert::Infallible;
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpStream;

use super::routes::Router;
use crate::util::error::{Error, Result};
use crate::util::limits::KIB;

pub(crate) const DEFAULT_PORT: u16 = 7373;
pub(super) const LOOPBACK_ADDRESS: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

const MAX_BIND_ATTEMPTS: u16 = 20;
/// A browser sends the cookies of every other server on the same host too.
const MAX_HEADER_BYTES: usize = 64 * KIB;
/// Also closes a connection that is idle between two requests.
const HEADER_READ_TIMEOUT: Duration = Duration::from_secs(15);
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(100);

/// A socket for each address, all on one port.
#[derive(Debug)]
pub(super) struct Listeners {
    pub(super) port: u16,
    pub(super) sockets: Vec<TcpListener>,
}

/// Without `requested_port`, uses the first free port from [`DEFAULT_PORT`] on.
pub(super) fn bind_listeners(addresses: &[IpAddr], requested_port: Option<u16>) -> Result<Listeners> {
    let ports: Vec<u16> = match requested_port {
        None => (DEFAULT_PORT..DEFAULT_PORT + MAX_BIND_ATTEMPTS).chain([0]).collect(),
        // The port that the system picks for the first address can be in use on the second.
        Some(0) => vec![0; MAX_BIND_ATTEMPTS.into()],
        Some(port) => vec![port],
    };
    let mut result = bind_port(addresses, ports[0]);
    for &port in &ports[1..] {
        if !result.as_ref().is_err_and(is_address_in_use) {
            break;
        }
        result = bind_port(addresses, port);
    }
    result
}

fn is_address_in_use(error: &Error) -> bool {
    error.find_source::<io::Error>().is_some_and(|source| source.kind() == io::ErrorKind::AddrInUse)
}

fn bind_port(addresses: &[IpAddr], mut port: u16) -> Result<Listeners> {
    let mut sockets = Vec::new();
    for &address in addresses {
        let socket_address = SocketAddr::new(address, port);
        let socket =
            TcpListener::bind(socket_address).map_err(|error| create_bind_error(error, socket_address))?;
        socket.set_nonblocking(true)?;
        port = socket.local_addr()?.port();
        sockets.push(socket);
    }
    Ok(Listeners { port, sockets })
}

fn create_bind_error(source: io::Error, address: SocketAddr) -> Error {
    let hint = match source.kind() {
        io::ErrorKind::AddrNotAvailable => "give an IP address of this machine",
        _ => "choose another port, or run `director ui` without one to get a free port",
    };
    Error::from(source).with_context(format!("cannot listen on {address}")).with_hint(hint)
}

pub(super) async fn accept_connections(listener: tokio::net::TcpListener, router: Arc<Router>) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                tokio::spawn(serve_connection(stream, Arc::clone(&router)));
            }
            // The process is out of file descriptors, or the client has already left.
            Err(_) => tokio::time::sleep(ACCEPT_RETRY_DELAY).await,
        }
    }
}

/// An error concerns only this connection, so nothing reads it.
async fn serve_connection(stream: TcpStream, router: Arc<Router>) -> Result<()> {
    stream.set_nodelay(true)?;
    let local_address = stream.local_addr()?.ip();
    let service = service_fn(|request| {
        let router = Arc::clone(&router);
        async move { Ok::<_, Infallible>(router.handle_request(request, local_address).await) }
    });
    http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_READ_TIMEOUT)
        .max_header_size(MAX_HEADER_BYTES)
        .serve_connection(TokioIo::new(stream), service)
        .await?;
    Ok(())
}
