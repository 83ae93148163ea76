//! A JSON-RPC client for `postil lsp` and `postil mcp`. Anything on stdout that is no message fails the test.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use super::{Project, eventually};

pub(crate) struct Peer {
    child: Child,
    stdin: Option<ChildStdin>,
    messages: Receiver<Value>,
    has_headers: bool,
    last_id: u64,
    /// What the server sent unasked.
    pub unasked: Vec<Value>,
    /// Our answer to any request of the server's.
    pub reply: Value,
}

fn read_message(stdout: &mut BufReader<ChildStdout>, has_headers: bool) -> Option<Value> {
    let mut line = String::new();
    stdout.read_line(&mut line).ok().filter(|&count| count > 0)?;
    if !has_headers {
        return Some(serde_json::from_str(&line).expect("a message"));
    }
    let mut body =
        vec![
            0;
            line.strip_prefix("Content-Length: ").expect("a header").trim().parse::<usize>().unwrap() + 2
        ];
    stdout.read_exact(&mut body).ok()?;
    Some(serde_json::from_slice(&body).expect("a message"))
}

impl Peer {
    pub(crate) fn start(project: &Project, protocol: &str) -> Self {
        let mut child = project
            .postil()
            .args(protocol.split(' '))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (has_headers, mut stdout) =
            (protocol.starts_with("lsp"), BufReader::new(child.stdout.take().unwrap()));
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut stdout, has_headers))
                .try_for_each(|message| sender.send(message))
        });
        Self {
            stdin: child.stdin.take(),
            child,
            messages,
            has_headers,
            last_id: 0,
            unasked: Vec::new(),
            reply: Value::Null,
        }
    }

    pub(crate) fn mcp(project: &Project) -> Self {
        Self::mcp_with(project, json!({}))
    }

    pub(crate) fn mcp_with(project: &Project, capabilities: Value) -> Self {
        let mut peer = Self::start(project, "mcp");
        let client = json!({"name": "test-agent", "version": "1"});
        peer.request(
            "initialize",
            json!({"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": client}),
        );
        peer.notify("notifications/initialized", json!({}));
        peer
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        message.as_object_mut().unwrap().retain(|key, value| key != "params" || !value.is_null());
        let text = message.to_string();
        let framed = if self.has_headers {
            format!("Content-Length: {}\r\n\r\n{text}", text.len())
        } else {
            text + "\n"
        };
        self.stdin.as_mut().unwrap().write_all(framed.as_bytes()).unwrap();
    }

    pub(crate) fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({"method": method, "params": params}));
    }

    /// Sends a request without waiting for its answer.
    pub(crate) fn begin(&mut self, method: &str, params: Value) {
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}));
    }

    #[track_caller]
    fn receive(&mut self) -> Value {
        let message = self.messages.recv_timeout(Duration::from_secs(60)).expect("a message from the server");
        if message.get("method").is_some() {
            if let Some(id) = message.get("id") {
                self.send(json!({"id": id, "result": self.reply}));
            }
            self.unasked.push(message.clone());
        }
        message
    }

    #[track_caller]
    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        self.begin(method, params);
        loop {
            let message = self.receive();
            if message.get("method").is_none() && message["id"] == self.last_id {
                return message.get("result").unwrap_or_else(|| panic!("{method} failed: {message}")).clone();
            }
        }
    }

    /// The parameters of the next such message that the server sends, or has sent.
    #[track_caller]
    pub(crate) fn wait_for(&mut self, method: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(at) = self
                .unasked
                .iter()
                .position(|message| message["method"] == method && is_wanted(&message["params"]))
            {
                return self.unasked.drain(..=at).next_back().unwrap()["params"].clone();
            }
            self.receive();
        }
    }

    #[track_caller]
    fn tool(&mut self, name: &str, arguments: Value, is_error: bool) -> String {
        let result = self.request("tools/call", json!({"name": name, "arguments": arguments}));
        assert_eq!(
            (result["isError"] == true, result.get("structuredContent")),
            (is_error, None),
            "{result}"
        );
        result["content"][0]["text"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub(crate) fn call(&mut self, name: &str, arguments: Value) -> String {
        self.tool(name, arguments, false)
    }

    #[track_caller]
    pub(crate) fn refusal(&mut self, name: &str, arguments: Value) -> String {
        self.tool(name, arguments, true)
    }

    /// Calls `remember`, and returns the id in its reply.
    #[track_caller]
    pub(crate) fn remember(&mut self, arguments: Value) -> String {
        let reply = self.call("remember", arguments);
        reply.split([' ', '.']).nth(if reply.starts_with("Saved") { 2 } else { 1 }).unwrap().to_owned()
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn threads(&self) -> usize {
        std::fs::read_dir(format!("/proc/{}/task", self.child.id())).unwrap().count()
    }

    pub(crate) fn close_stdin(&mut self) {
        self.stdin = None;
    }

    #[track_caller]
    pub(crate) fn exit_code(&mut self) -> Option<i32> {
        eventually("the server exits", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap().code()
    }

    #[track_caller]
    pub(crate) fn assert_exits(&mut self) {
        assert_eq!(self.exit_code(), Some(0));
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
