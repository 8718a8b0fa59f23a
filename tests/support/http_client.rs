//! A minimal HTTP client, which sends exactly the headers that a test names.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

const READ_TIMEOUT: Duration = Duration::from_mins(2);

#[derive(Clone, Debug)]
pub(crate) struct HttpRequest {
    address: SocketAddr,
    request_line: String,
    headers: BTreeMap<&'static str, String>,
    body: String,
}

#[derive(Debug)]
pub(crate) struct HttpResponse {
    pub(crate) status: u16,
    /// The names are in lower case.
    pub(crate) headers: BTreeMap<String, String>,
    pub(crate) body: String,
}

impl HttpRequest {
    pub(crate) fn new(address: SocketAddr, method: &str, target: &str) -> Self {
        let headers = BTreeMap::from([("host", address.to_string()), ("connection", "close".to_owned())]);
        Self { address, request_line: format!("{method} {target} HTTP/1.1"), headers, body: String::new() }
    }

    #[must_use]
    pub(crate) fn with_header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.insert(name, value.to_owned());
        self
    }

    #[must_use]
    pub(crate) fn without_header(mut self, name: &str) -> Self {
        self.headers.remove(name);
        self
    }

    #[must_use]
    pub(crate) fn with_form(mut self, fields: &[(&str, &str)]) -> Self {
        self.body = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.headers.insert("content-length", self.body.len().to_string());
        self.with_header("content-type", "application/x-www-form-urlencoded")
    }

    /// Sends the request, and returns the connection without reading from it.
    pub(crate) fn open_connection(&self) -> BufReader<TcpStream> {
        let mut text = format!("{}\r\n", self.request_line);
        for (name, value) in &self.headers {
            text.push_str(&format!("{name}: {value}\r\n"));
        }
        text.extend(["\r\n", &self.body]);
        let mut stream = TcpStream::connect(self.address).unwrap();
        stream.set_read_timeout(Some(READ_TIMEOUT)).unwrap();
        // A server that refuses the request responds without reading all of it.
        let _ = stream.write_all(text.as_bytes());
        BufReader::new(stream)
    }

    pub(crate) fn send_request(&self) -> HttpResponse {
        HttpResponse::read_from(&mut self.open_connection())
    }
}

impl HttpResponse {
    /// Leaves a body without a length unread.
    pub(crate) fn read_from(connection: &mut BufReader<TcpStream>) -> Self {
        let mut lines = connection.by_ref().lines().map(Result::unwrap);
        let status = lines.next().unwrap().split(' ').nth(1).unwrap().parse().unwrap();
        let mut headers = BTreeMap::new();
        for line in lines.take_while(|line| !line.is_empty()) {
            let (name, value) = line.split_once(": ").unwrap();
            headers.insert(name.to_lowercase(), value.to_owned());
        }
        let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
        connection.read_exact(&mut body).unwrap();
        Self { status, headers, body: String::from_utf8(body).unwrap() }
    }

    #[track_caller]
    pub(crate) fn assert_status(self, expected_status: u16) -> Self {
        assert_eq!(self.status, expected_status, "{}", self.body);
        self
    }
}
