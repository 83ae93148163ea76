//! Starts an entry as its client would, and asks the Postil at the other end who it is, or to deny an edit.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use postil_agents::{InstallEnv, Launch, Trial};
use postil_engine::{Engine, Release, text};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{programs, terminal};

const VARIABLE: &str = "POSTIL_PROBE";
const TIMEOUT: Duration = Duration::from_secs(10);
/// About what a client started from a desktop passes on.
const KEPT_VARIABLES: &[&str] = &[
    "HOME",
    "USERPROFILE",
    "APPDATA",
    "LOCALAPPDATA",
    "SystemRoot",
    "PATH",
    "PATHEXT",
    "TEMP",
    "TMP",
    "ComSpec",
];

#[derive(Deserialize, Serialize)]
pub(super) struct Identity {
    pub version: String,
    pub data_folder: PathBuf,
}

impl Identity {
    pub(super) fn of(engine: &Engine) -> Self {
        Self { version: Release::OURS.into(), data_folder: postil_engine::real_path(engine.data().path()) }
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

fn command_of(launch: &Launch, site: &InstallEnv) -> Result<Command, String> {
    // Git for Windows has a shell, but puts only its `cmd` folder on PATH.
    let of_git = site.find_program("git").and_then(|git| Some(git.parent()?.parent()?.join("bin/sh.exe")));
    let sh = of_git.filter(|file| file.is_file()).map_or("sh".into(), |file| file.display().to_string());
    let (words, variables) = match launch {
        Launch::Program { words, environment } => (words.clone(), &environment[..]),
        Launch::Shell(line) if cfg!(windows) && !line.contains("||") => {
            (["powershell", "-NoProfile", "-Command", line].map(String::from).into(), &[][..])
        }
        Launch::Shell(line) => (vec![sh, "-c".into(), line.clone()], &[][..]),
    };
    let (program, arguments) = words.split_first().ok_or("it names no command")?;
    let mut command = programs::command(program);
    command.args(arguments).current_dir(&site.home).env_clear();
    command
        .envs(KEPT_VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
        .envs(variables.iter().cloned());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    Ok(command)
}

fn spawn(command: &mut Command) -> Result<Child, String> {
    command.spawn().map_err(|error| format!("cannot start {}: {error}", command.get_program().display()))
}

pub(super) fn start(launch: &Launch, site: &InstallEnv) -> Result<Identity, String> {
    let mut command = command_of(launch, site)?;
    let mut child = spawn(command.env(VARIABLE, "1"))?;
    let outcome = converse(&mut child, command.get_args().any(|word| word == "mcp"));
    let _ = (child.kill(), child.wait());
    outcome
}

/// Sends a hook an edit in each way that a client may. It has answered [`start`], and so ends in time.
pub(super) fn try_hook(launch: &Launch, site: &InstallEnv, trial: &Trial) -> Result<(), String> {
    let mut ways = vec![(launch.clone(), &*trial.payload, "")];
    if let (Launch::Shell(line), true) = (launch, trial.may_come_as_here_document && !cfg!(windows)) {
        let appended = format!("{line} <<'PAYLOAD'\n{}\nPAYLOAD", trial.payload);
        ways.push((Launch::Shell(appended), "", " when it comes as Cursor sends it"));
    }
    for (launch, input, how) in ways {
        let mut child = spawn(&mut command_of(&launch, site)?)?;
        // A hook that does not read it denies nothing, which is told below.
        let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
        let output = child.wait_with_output().map_err(|error| error.to_string())?;
        if !trial.is_denied_by(&String::from_utf8_lossy(&output.stdout), output.status.code()) {
            return Err(format!("an edit of a locked file is not denied{how}"));
        }
    }
    Ok(())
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
