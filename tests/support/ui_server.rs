//! A running `director ui`, with the cookie of a browser that has signed in.

use std::io::{BufRead, BufReader, Read};
use std::net::{SocketAddr, TcpStream};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::Value;

use super::http_client::{HttpRequest, HttpResponse};
use super::{TEST_PROJECT_KEY, TestEnvironment};

#[derive(Debug)]
pub(crate) struct UiServer {
    pub(crate) address: SocketAddr,
    pub(crate) token: String,
    process: Child,
    stdout: BufReader<ChildStdout>,
    cookie: String,
    /// Keeps the home directory from being deleted.
    _environment: TestEnvironment,
}

impl UiServer {
    pub(crate) fn start(environment: &TestEnvironment) -> Self {
        Self::start_with_flags(environment, "--no-open --port 0")
    }

    pub(crate) fn start_with_flags(environment: &TestEnvironment, flags: &str) -> Self {
        let mut command = environment.build_director_command(&format!("ui {flags}"));
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stdout = BufReader::new(process.stdout.take().unwrap());
        let (address, token) = read_url(&mut stdout);
        let mut server = Self {
            address,
            token,
            process,
            stdout,
            cookie: String::new(),
            _environment: environment.clone(),
        };
        let response = HttpRequest::new(address, "GET", &format!("/?token={}", server.token)).send_request();
        server.cookie = response.headers["set-cookie"].split(';').next().unwrap().to_owned();
        server
    }

    /// Returns the address and the token of the second URL, which `--listen` prints.
    pub(crate) fn read_network_url(&mut self) -> (SocketAddr, String) {
        read_url(&mut self.stdout)
    }

    pub(crate) fn get_process_id(&self) -> u32 {
        self.process.id()
    }

    pub(crate) fn build_request(&self, method: &str, target: &str) -> HttpRequest {
        HttpRequest::new(self.address, method, target).with_header("cookie", &self.cookie)
    }

    /// Returns the body of a page that must exist.
    #[track_caller]
    pub(crate) fn fetch_page(&self, target: &str) -> String {
        self.build_request("GET", target).send_request().assert_status(200).body
    }

    /// Builds the request that the script sends. `fields` can replace the default project.
    pub(crate) fn build_action(&self, name: &str, fields: &[(&str, &str)]) -> HttpRequest {
        self.build_request("POST", &format!("/actions/{name}"))
            .with_header("origin", &format!("http://{}", self.address))
            .with_header("accept", "application/json")
            .with_form(&[&[("project", TEST_PROJECT_KEY)], fields].concat())
    }

    /// Returns the result of an action that must succeed.
    #[track_caller]
    pub(crate) fn run_action(&self, name: &str, fields: &[(&str, &str)]) -> Value {
        serde_json::from_str(&self.build_action(name, fields).send_request().assert_status(200).body).unwrap()
    }

    /// Returns the stream after its first message.
    pub(crate) fn open_change_stream(&self) -> ChangeStream {
        let mut connection = self.build_request("GET", "/changes").open_connection();
        HttpResponse::read_from(&mut connection).assert_status(200);
        let mut stream = ChangeStream { connection };
        stream.wait_for_message();
        stream
    }

    /// Ends the server, and returns its standard error.
    pub(crate) fn stop_and_read_stderr(mut self) -> String {
        let mut stderr = self.process.stderr.take().unwrap();
        drop(self);
        let mut text = String::new();
        stderr.read_to_string(&mut text).unwrap();
        text
    }
}

impl Drop for UiServer {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[derive(Debug)]
pub(crate) struct ChangeStream {
    connection: BufReader<TcpStream>,
}

impl ChangeStream {
    /// Panics before the server's periodic message would arrive.
    pub(crate) fn wait_for_message(&mut self) {
        self.connection.get_ref().set_read_timeout(Some(std::time::Duration::from_secs(30))).unwrap();
        assert!(self.connection.by_ref().lines().any(|line| line.unwrap().starts_with("data:")));
    }
}

fn read_url(stdout: &mut impl BufRead) -> (SocketAddr, String) {
    let mut line = String::new();
    stdout.read_line(&mut line).unwrap();
    parse_url(line.trim_end())
}

/// Returns the address and the token.
pub(crate) fn parse_url(url: &str) -> (SocketAddr, String) {
    let (address, token) = url.strip_prefix("http://").unwrap().split_once("/?token=").unwrap();
    (address.parse().unwrap(), token.to_owned())
}
