//! `postil hook CLIENT`. Whatever happens it ends in time, says nothing of its faults but to the log, and exits 0.

use std::ffi::OsString;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use postil_agents::{Client, Reply};
use postil_engine::Engine;

use crate::environment;

const DEADLINE: Duration = Duration::from_secs(2);
const MAX_PAYLOAD_BYTES: u64 = 32 << 20;

pub(crate) fn run(words: &[OsString]) {
    let Ok(engine) = environment::engine() else { return };
    let log = engine.data().clone();
    std::panic::set_hook(Box::new(move |panic| log.log_fault("hook", &panic.to_string())));

    let (sender, receiver) = mpsc::channel();
    let (worker_engine, words) = (engine.clone(), words.to_vec());
    std::thread::spawn(move || sender.send(reply(&worker_engine, &words)));
    let reply = match receiver.recv_timeout(DEADLINE) {
        Ok(reply) => reply,
        Err(RecvTimeoutError::Timeout) => fault(format!("gave up after {DEADLINE:?}")),
        Err(RecvTimeoutError::Disconnected) => return,
    };
    if !reply.stdout.is_empty() {
        let _ = writeln!(std::io::stdout(), "{}", reply.stdout);
    }
    let failed_start = reply
        .sync
        .and_then(|root| start_sync(&root).err())
        .map(|error| format!("cannot start a sync: {error}"));
    reply.faults.iter().chain(&failed_start).for_each(|fault| engine.data().log_fault("hook", fault));
}

fn fault(message: String) -> Reply {
    Reply { faults: vec![message], ..Reply::default() }
}

fn reply(engine: &Engine, words: &[OsString]) -> Reply {
    // Read first in any case, so that the client's write does not meet a closed pipe.
    let mut payload = Vec::new();
    if let Err(error) = std::io::stdin().take(MAX_PAYLOAD_BYTES).read_to_end(&mut payload) {
        return fault(format!("cannot read the payload: {error}"));
    }
    match words.first().filter(|_| words.len() == 1).and_then(|name| Client::named(name.to_str()?)) {
        Some(client) => postil_agents::handle(engine, client, &payload),
        None => {
            fault(format!("expected one of {} and nothing else, not {words:?}", Client::NAMES.join(", ")))
        }
    }
}

/// The client reads our stdout to its end, so the child must not hold it.
fn start_sync(root: &Path) -> std::io::Result<()> {
    #[expect(clippy::disallowed_methods, reason = "it inherits none of our streams")]
    let mut command = Command::new(std::env::current_exe()?);
    command
        .arg("-C")
        .arg(root)
        .args(["sync", "--background"])
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command.spawn().map(drop)
}
