//! `postil hook CLIENT`. Whatever happens it ends in time and exits 0. Its faults go to the log, and once to the user.

use std::ffi::OsString;
use std::io::{Read, Write};
use std::process::Stdio;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use postil_agents::{Call, Client, Job, Reply, give_up_unread};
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
    let (worker_engine, words, call) = (engine.clone(), words.to_vec(), Arc::new(OnceLock::new()));
    let worker_call = Arc::clone(&call);
    std::thread::spawn(move || sender.send(reply(&worker_engine, &words, &worker_call)));
    let reply = receiver.recv_timeout(DEADLINE).unwrap_or_else(|error| {
        let cause = match error {
            RecvTimeoutError::Timeout => format!("gave up after {DEADLINE:?}"),
            RecvTimeoutError::Disconnected => "it stopped on a fault of its own".to_owned(),
        };
        call.get().map_or(fault(cause.clone()), |call: &Call| call.give_up(&engine, cause))
    });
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

/// Leaves the `call` where the main thread finds it, which must answer in its place if this takes too long.
#[tracing::instrument(name = "hook", level = "debug", skip_all)]
fn reply(engine: &Engine, words: &[OsString], call: &OnceLock<Call>) -> Reply {
    // Read first in any case, so that the client's write does not meet a closed pipe.
    let payload = payload();
    let words: Vec<&str> = words.iter().filter_map(|word| word.to_str()).collect();
    let event = words.get(1).copied();
    let is_usual = words.len() <= 2 && !event.is_some_and(|name| name.starts_with('-'));
    let Some(client) = words.first().and_then(|name| Client::named(name)).filter(|_| is_usual) else {
        let clients = Client::names().collect::<Vec<_>>().join(", ");
        return fault(format!("expected one of {clients}, and at most an event's name, not {words:?}"));
    };
    let reply = match payload.and_then(|payload| Call::read(client, event, &payload)) {
        Ok(Some(read)) => call.get_or_init(|| read).answer(engine),
        Ok(None) => Reply::default(),
        Err(cause) => give_up_unread(engine, client, cause),
    };
    if reply.is_session_start {
        install::refresh(engine);
    }
    reply
}

fn payload() -> Result<Vec<u8>, String> {
    let mut payload = Vec::new();
    std::io::stdin()
        .take(MAX_PAYLOAD_BYTES)
        .read_to_end(&mut payload)
        .map_err(|error| format!("cannot read the payload: {error}"))?;
    if payload.len() as u64 == MAX_PAYLOAD_BYTES {
        let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        return Err(format!("the payload is over {} MiB", MAX_PAYLOAD_BYTES >> 20));
    }
    Ok(payload)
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
    crate::programs::detach(&mut command);
    command.spawn().map(drop)
}
