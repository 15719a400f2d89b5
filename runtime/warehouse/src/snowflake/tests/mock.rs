//! A loopback server that implements enough of Snowflake's protocol to inject scripted failures.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};

use serde_json::{Value, json};

/// What the server does with a request.
#[derive(Clone)]
pub enum Reply {
    /// Columns, each `name` or `name:type`, and rows.
    Rows(&'static [&'static str], Value),
    /// An error's code and message.
    Error(&'static str, &'static str),
    /// An HTTP status and a body.
    Http(u16, &'static str),
    /// Closes the connection without a response.
    Lose,
    /// Reports that the statement is still running. The reply to the poll is scripted under `POLL`.
    Running,
    /// Responds only after the statement is aborted.
    Hang,
}

pub const EXPIRED: Reply = Reply::Error("390112", "Your session has expired.");

#[derive(Default)]
struct State {
    /// Each reply is used once, for the first request that contains its text.
    script: Vec<(&'static str, Reply)>,
    /// A statement with the number of its session, or `POLL` or `ABORT`.
    requests: Vec<String>,
    logins: Vec<Value>,
}

#[derive(Clone)]
pub struct Mock {
    pub port: u16,
    shared: Arc<(Mutex<State>, Condvar)>,
}

impl Mock {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self { port: listener.local_addr().unwrap().port(), shared: Arc::default() };
        let server = mock.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming() {
                let server = server.clone();
                std::thread::spawn(move || server.serve(&stream.unwrap()));
            }
        });
        mock
    }

    pub fn on(&self, text: &'static str, reply: Reply) {
        self.shared.0.lock().unwrap().script.push((text, reply));
    }

    /// Returns the requests since the last call.
    pub fn requests(&self) -> Vec<String> {
        std::mem::take(&mut self.shared.0.lock().unwrap().requests)
    }

    pub fn logins(&self) -> Vec<Value> {
        self.shared.0.lock().unwrap().logins.clone()
    }

    pub fn wait_for(&self, text: &str) {
        let (state, changed) = &*self.shared;
        drop(changed.wait_while(state.lock().unwrap(), |state| !state.requests.iter().any(|it| it.contains(text))));
    }

    fn serve(&self, mut stream: &TcpStream) {
        let mut reader = BufReader::new(stream);
        let head: Vec<_> = (&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
        let mut body = vec![0; header("content-length: ").parse().unwrap_or(0)];
        reader.read_exact(&mut body).unwrap();
        let body: Value = serde_json::from_slice(&body).unwrap_or_default();
        let token = header("authorization: Snowflake Token=").trim_matches('"');
        if let Some((status, answer)) = self.answer(&head[0], token, &body) {
            let length = answer.len();
            _ = write!(stream, "HTTP/1.1 {status} X\r\ncontent-length: {length}\r\nconnection: close\r\n\r\n{answer}");
        }
    }

    fn answer(&self, target: &str, token: &str, body: &Value) -> Option<(u16, String)> {
        let mut state = self.shared.0.lock().unwrap();
        let request = match body["sqlText"].as_str() {
            _ if target.contains("login-request") => "LOGIN".to_owned(),
            _ if target.contains("abort-request") => "ABORT".to_owned(),
            Some(statement) => format!("{token}: {statement}"),
            None => "POLL".to_owned(),
        };
        let scripted = state.script.iter().position(|(text, _)| request.contains(text));
        let reply = scripted.map(|index| state.script.remove(index).1);
        if request == "LOGIN" {
            state.logins.push(body["data"].clone());
        } else {
            state.requests.push(request);
        }
        let token = state.logins.len().to_string();
        drop(state);
        self.shared.1.notify_all();
        let answer = match reply.unwrap_or(Reply::Rows(&["NAME"], json!([["DB"]]))) {
            Reply::Rows(columns, rows) => {
                let column = |column: &&str| {
                    let (name, kind) = column.split_once(':').unwrap_or((column, "text"));
                    json!({"name": name, "type": kind, "nullable": true})
                };
                let columns: Value = columns.iter().map(column).collect();
                json!({"success": true, "data": {"token": token, "queryId": "q1", "rowtype": columns, "rowset": rows}})
            }
            Reply::Error(code, message) => json!({"success": false, "code": code, "message": message}),
            Reply::Http(status, body) => return Some((status, body.to_owned())),
            Reply::Lose => return None,
            Reply::Running => {
                json!({"success": true, "code": "333334", "data": {"queryId": "q1", "getResultUrl": "/q1"}})
            }
            Reply::Hang => {
                self.wait_for("ABORT");
                json!({"success": false, "code": "000604", "message": "SQL execution canceled"})
            }
        };
        Some((200, answer.to_string()))
    }
}
