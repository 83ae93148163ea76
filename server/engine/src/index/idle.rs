//! A server finishes its indexes while nobody asks it anything.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::deep::deepen_some;
use super::repo::Repo;
use super::sync::SyncMode;
use super::write_code::sync_code;
use crate::base::{Error, Limits};
use crate::worktree::{Caller, Engine, Worktree};

const IDLE_AFTER: Duration = Duration::from_secs(2);

const COMMITS_AT_A_TIME: usize = 25;
/// Finishes a repository's index on one thread, pausing for every request and half of the time besides.
pub(crate) fn index_when_idle(engine: &Engine, root: PathBuf) {
    let Some(claim) = engine.claim_idle_work(&root) else { return };
    let engine = engine.with_limits(Limits::default());
    std::thread::spawn(move || {
        let _claim = claim;
        let step = || {
            let repo = Repo::of(Worktree::open(&engine, &root, Caller::Agent, false)?)?;
            super::free_space(&repo)?;
            Ok(sync_code(&repo, SyncMode::Background, &|_, _, _| {})?
                + deepen_some(&repo, SyncMode::Background, COMMITS_AT_A_TIME, &|_, _, _| {})?)
        };
        loop {
            while engine.idle_for() < IDLE_AFTER {
                std::thread::sleep(IDLE_AFTER / 2);
            }
            let started = Instant::now();
            match step() {
                Ok(1..) => std::thread::sleep(started.elapsed()),
                Ok(0) => return,
                Err::<usize, Error>(error) if error.is_no_repository() => return,
                Err(error) => return engine.data().log_fault("indexing", &error.explain()),
            }
        }
    });
}
