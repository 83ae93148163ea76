//! Runs a project's tests within a time limit.

use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::time::{Duration, Instant};

use postil_engine::{Error, Result, redact, text};
use serde::Serialize;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

const TAIL_LINES: usize = 30;
const READ_BYTES: u64 = 64 << 10;

#[derive(Serialize)]
pub(super) struct TestRun {
    pub command: String,
    pub passed: bool,
    pub timed_out: bool,
    pub seconds: f32,
    /// Its last lines.
    pub output: String,
}

pub(super) fn run(command: String, root: &Path, limit: Duration) -> Result<TestRun> {
    let attempt = || {
        // A file, since a pipe would keep us waiting for any server that the tests leave behind.
        let (mut log, started) = (tempfile::tempfile()?, Instant::now());
        let mut shell = crate::programs::unattended(crate::programs::shell(&command, None));
        shell.current_dir(root);
        // Several runners would otherwise wait for changes.
        let mut child = shell.env("CI", "true").stdout(log.try_clone()?).stderr(log.try_clone()?).spawn()?;
        while child.try_wait()?.is_none() && started.elapsed() < limit {
            std::thread::sleep(Duration::from_millis(20));
        }
        let timed_out = child.try_wait()?.is_none();
        if timed_out {
            kill_tree(child.id());
            let _ = child.kill();
        }
        let (passed, mut bytes) = (child.wait()?.success() && !timed_out, Vec::new());
        log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(READ_BYTES)))?;
        log.take(READ_BYTES).read_to_end(&mut bytes)?;
        let output = redact(String::from_utf8_lossy(&bytes).trim_end());
        let lines: Vec<_> = output.lines().map(|line| text::clip(line, 300)).collect();
        let output = lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n");
        std::io::Result::Ok(TestRun {
            command: command.clone(),
            passed,
            timed_out,
            seconds: started.elapsed().as_secs_f32(),
            output,
        })
    };
    attempt().map_err(|error| Error::request(format!("cannot run `{command}`: {error}")))
}

/// Our own child, which we have not yet waited for, and all below it.
fn kill_tree(child: u32) {
    let Ok(mut system) = System::new() else { return };
    system.refresh_processes_specifics(
        ProcessesToUpdate::All,
        true,
        ProcessRefreshKind::nothing().without_tasks(),
    );
    // Windows keeps the number of a parent that has ended, and may have given it to a later process.
    let parent = |&pid: &Pid| {
        let own = system.process(pid)?;
        own.parent()
            .filter(|&parent| system.process(parent).is_some_and(|its| its.start_time() <= own.start_time()))
    };
    let is_below =
        |pid: Pid| std::iter::successors(Some(pid), parent).take(100).any(|pid| pid.as_u32() == child);
    system
        .processes()
        .values()
        .filter(|process| is_below(process.pid()))
        .for_each(|process| _ = process.kill());
}
