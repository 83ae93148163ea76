//! `postil hook CLIENT`. Whatever happens it ends in time, says nothing of its faults but to the log, and exits 0.

use std::ffi::OsString;
use std::io::{Read, Write};
use std::process::Stdio;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use postil_agents::{Client, Job, Reply};
use postil_engine::Engine;

use crate::commands::{doctor, install};
use crate::environment;

const DEADLINE: Duration = Duration::from_secs(2);
const MAX_PAYLOAD_BYTES: u64 = 32 << 20;

/// The exit code, which is 0 unless the client denies by one.
pub(crate) fn run(words: &[OsString]) -> u8 {
    let Ok(engine) = environment::engine() else { return 0 };
    if doctor::probe::answer(&engine) {
        return 0;
    }
    if let Err(error) = crate::logging::start() {
        engine.data().log_fault("hook", &error.explain());
    }
    let log = engine.data().clone();
    std::panic::set_hook(Box::new(move |panic| log.log_fault("hook", &panic.to_string())));

    let (sender, receiver) = mpsc::channel();
    let (worker_engine, words) = (engine.clone(), words.to_vec());
    std::thread::spawn(move || sender.send(reply(&worker_engine, &words)));
    let reply = match receiver.recv_timeout(DEADLINE) {
        Ok(reply) => reply,
        Err(RecvTimeoutError::Timeout) => fault(format!("gave up after {DEADLINE:?}")),
        Err(RecvTimeoutError::Disconnected) => return 0,
    };
    if !reply.output.stdout.is_empty() {
        let _ = writeln!(std::io::stdout(), "{}", reply.output.stdout);
    }
    let _ = write!(std::io::stderr(), "{}", reply.output.stderr);
    let failed_starts =
        reply.jobs.iter().filter_map(|job| Some(format!("cannot start {job:?}: {}", start(job).err()?)));
    reply
        .faults
        .iter()
        .cloned()
        .chain(failed_starts)
        .for_each(|fault| engine.data().log_fault("hook", &fault));
    reply.output.code
}

fn fault(message: String) -> Reply {
    Reply { faults: vec![message], ..Reply::default() }
}

#[tracing::instrument(name = "hook", level = "debug", skip_all)]
fn reply(engine: &Engine, words: &[OsString]) -> Reply {
    // Read first in any case, so that the client's write does not meet a closed pipe.
    let mut payload = Vec::new();
    if let Err(error) = std::io::stdin().take(MAX_PAYLOAD_BYTES).read_to_end(&mut payload) {
        return fault(format!("cannot read the payload: {error}"));
    }
    if payload.len() as u64 == MAX_PAYLOAD_BYTES {
        let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        return fault(format!("the payload is over {} MiB", MAX_PAYLOAD_BYTES >> 20));
    }
    let words: Vec<&str> = words.iter().filter_map(|word| word.to_str()).collect();
    let event = words.get(1).copied();
    match words
        .first()
        .and_then(|name| Client::named(name))
        .filter(|_| words.len() <= 2 && !event.is_some_and(|name| name.starts_with('-')))
    {
        Some(client) => {
            let reply = postil_agents::handle(engine, client, event, &payload);
            if reply.is_session_start {
                install::refresh(engine);
            }
            reply
        }
        None => fault(format!(
            "expected one of {}, and at most an event's name, not {words:?}",
            Client::names().collect::<Vec<_>>().join(", ")
        )),
    }
}

/// The client reads our stdout to its end, so the child must not hold it.
fn start(job: &Job) -> std::io::Result<()> {
    let mut command = crate::programs::command(std::env::current_exe()?);
    match job {
        Job::Sync(root) => command.arg("-C").arg(root).args(["sync", "--background"]),
        Job::Ingest(root) => command.arg("-C").arg(root).args(["ingest", "--background"]),
        Job::Prepare(file) => command.arg("prepare").arg(file),
    };
    command.stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command.spawn().map(drop)
}
