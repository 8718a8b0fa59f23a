//! The value of `--listen`.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::str::FromStr;

use crate::util::error::{Error, Result};

const ADDRESS_HINT: &str =
    "give this machine's IP address on the private network, as `ip address` or `ifconfig` lists it";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ListenAddress {
    pub(super) ip_address: IpAddr,
    port: Option<u16>,
}

impl ListenAddress {
    /// Accepts an IP address or `localhost`, with an optional port. An IPv6 address may be in brackets.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let Some((ip_address, port)) = parse_address_and_port(text) else {
            let message = format!("{text:?} is not of the form IP or IP:PORT; a host name is not accepted");
            return Err(Error::new_invalid_parameter("listen", message).with_hint(ADDRESS_HINT));
        };
        let ip_address = ip_address.to_canonical();
        // A wildcard would accept unencrypted connections on every network, and is no link target.
        if ip_address.is_unspecified() {
            let message = format!("{ip_address} would serve the ledger on every network, public ones too");
            return Err(Error::new_invalid_parameter("listen", message).with_hint(ADDRESS_HINT));
        }
        Ok(Self { ip_address, port })
    }

    pub(crate) fn is_localhost(self) -> bool {
        self.ip_address == Ipv4Addr::LOCALHOST || self.ip_address == Ipv6Addr::LOCALHOST
    }

    /// Returns this address's port or `requested_port`. Fails if they differ, since the server uses one port.
    pub(super) fn select_port(self, requested_port: Option<u16>) -> Result<Option<u16>> {
        if let (Some(port), Some(other_port)) = (self.port, requested_port)
            && port != other_port
        {
            let message = format!("its port {port} differs from the requested port {other_port}");
            return Err(Error::new_invalid_parameter("listen", message).with_hint("give the port only once"));
        }
        Ok(self.port.or(requested_port))
    }
}

fn parse_address_and_port(text: &str) -> Option<(IpAddr, Option<u16>)> {
    let text = text.to_ascii_lowercase().replace("localhost", "127.0.0.1");
    if let Ok(address) = SocketAddr::from_str(&text) {
        return Some((address.ip(), Some(address.port())));
    }
    let address_text = text.strip_circumfix('[', ']').unwrap_or(&text);
    Some((address_text.parse().ok()?, None))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn address_may_have_port_and_brackets() {
        for (text, expected_address, expected_port) in [
            ("100.64.0.7", "100.64.0.7", None),
            ("100.64.0.7:8000", "100.64.0.7", Some(8000)),
            ("::1", "::1", None),
            ("[::1]", "::1", None),
            ("[::1]:0", "::1", Some(0)),
            ("::ffff:10.0.0.2", "10.0.0.2", None),
            ("LocalHost", "127.0.0.1", None),
            ("localhost:8000", "127.0.0.1", Some(8000)),
        ] {
            let expected =
                ListenAddress { ip_address: expected_address.parse().unwrap(), port: expected_port };
            assert_eq!(ListenAddress::parse(text).unwrap(), expected, "{text}");
        }
    }

    #[test]
    fn malformed_address_is_rejected() {
        for text in ["", ":8000", "8000", "laptop.local", "10.0.0.2:65536", "http://10.0.0.2", "[::1"] {
            assert!(ListenAddress::parse(text).unwrap_err().to_string().contains("IP:PORT"), "{text}");
        }
    }
}
