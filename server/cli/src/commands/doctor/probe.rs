//! Starts an entry as its client would, and asks the Postil at the other end who it is.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use postil_agents::{InstallEnv, Launch};
use postil_engine::{Engine, Release, text};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{programs, terminal};

const VARIABLE: &str = "POSTIL_PROBE";
const TIMEOUT: Duration = Duration::from_secs(10);
/// About what a client started from a desktop passes on.
const KEPT_VARIABLES: &[&str] = &["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "SystemRoot", "PATH"];

#[derive(Deserialize, Serialize)]
pub(super) struct Identity {
    pub version: String,
    pub data_folder: PathBuf,
}

impl Identity {
    pub(super) fn of(engine: &Engine) -> Self {
        let folder = engine.data().path();
        Self {
            version: Release::OURS.into(),
            data_folder: folder.canonicalize().unwrap_or(folder.to_owned()),
        }
    }
}

/// The other end. True if `doctor` started this process.
pub(crate) fn answer(engine: &Engine) -> bool {
    let is_asked = std::env::var_os(VARIABLE).is_some();
    if is_asked {
        terminal::remark(&(serde_json::to_string(&Identity::of(engine)).unwrap_or_default() + "\n"));
    }
    is_asked
}

pub(super) fn start(launch: &Launch, site: &InstallEnv) -> Result<Identity, String> {
    let shell = if cfg!(windows) { ["powershell", "-Command"] } else { ["sh", "-c"] };
    let (words, variables) = match launch {
        Launch::Program { words, environment } => (words.clone(), &environment[..]),
        Launch::Shell(line) if line.contains("||") => (vec!["sh".into(), "-c".into(), line.clone()], &[][..]),
        Launch::Shell(line) => (vec![shell[0].into(), shell[1].into(), line.clone()], &[][..]),
    };
    let (program, arguments) = words.split_first().ok_or("it names no command")?;
    let mut command = programs::command(program);
    command.args(arguments).current_dir(&site.home).env_clear();
    command
        .envs(KEPT_VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
        .envs(variables.iter().cloned());
    command.env(VARIABLE, "1").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(|error| format!("cannot start {program}: {error}"))?;
    let outcome = converse(&mut child, arguments.iter().any(|word| word == "mcp"));
    let _ = (child.kill(), child.wait());
    outcome
}

fn lines_of(stream: Option<impl Read + Send + 'static>) -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        stream
            .into_iter()
            .flat_map(|stream| BufReader::new(stream).lines())
            .map_while(Result::ok)
            .try_for_each(|line| sender.send(line))
    });
    receiver
}

fn converse(child: &mut Child, is_mcp: bool) -> Result<Identity, String> {
    let (deadline, replies, remarks) =
        (Instant::now() + TIMEOUT, lines_of(child.stdout.take()), lines_of(child.stderr.take()));
    let next = |lines: &mpsc::Receiver<String>| {
        lines.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok()
    };
    let mut complaint = "it gave no answer".to_owned();
    let identity = std::iter::from_fn(|| next(&remarks)).find_map(|line| {
        complaint = text::line(&line, 200);
        serde_json::from_str::<Identity>(&line).ok()
    });
    let identity = identity.ok_or(complaint)?;
    if let Some(stdin) = child.stdin.as_mut().filter(|_| is_mcp) {
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "postil-doctor", "version": Release::OURS}});
        let messages = [
            json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
            json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}),
        ];
        let is_sent = messages.iter().all(|message| writeln!(stdin, "{message}").is_ok());
        if !is_sent || !std::iter::from_fn(|| next(&replies)).any(|line| line.contains("\"inputSchema\"")) {
            return Err("it starts, but does not list its tools".into());
        }
    }
    Ok(identity)
}
