//! Spreads reading over the cores while one thread writes.

use std::sync::{Condvar, Mutex, mpsc};

use postil_git::{CommitHeader, Fetch, Oid, Reader, Repository};
use rustc_hash::{FxHashMap, FxHashSet};

use super::sync::SyncMode;
use crate::base::Result;
use crate::worktree::Worktree;

/// One writer cannot keep up with more.
const MAX_WORKERS: usize = 8;

/// Lets an editor's requests go before this thread. Elsewhere than Linux, that would lower the whole process.
fn give_way() {
    #[cfg(target_os = "linux")]
    #[expect(unsafe_code, reason = "a thread's priority is set through a C function")]
    // SAFETY: it takes an integer.
    unsafe {
        libc::nice(10);
    }
}

pub(crate) fn most_workers() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(MAX_WORKERS)
}

/// The results of `work` for each number below `count`, in order, from as many cores as get `least_share` of them.
pub(crate) fn spread<R: Send>(count: usize, least_share: usize, work: impl Fn(usize) -> R + Sync) -> Vec<R> {
    let workers = most_workers().min(count / least_share).max(1);
    // In turns, since neighbours tend to cost alike.
    let share = |first: usize| (first..count).step_by(workers).map(&work).collect::<Vec<R>>().into_iter();
    let mut shares = std::thread::scope(|scope| {
        let others: Vec<_> = (1..workers).map(|first| scope.spawn(move || share(first))).collect();
        let joined =
            others.into_iter().map(|own| own.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        std::iter::once(share(0)).chain(joined).collect::<Vec<_>>()
    });
    (0..count).filter_map(|at| shares[at % workers].next()).collect()
}

/// Calls `read` for each item on worker threads, and `write` for each batch on this one. Batches are written in
/// order, so that row ids, which settle ties in search, are the same on every machine.
/// Cancelling stops it after a batch, and keeps what was written.
pub(super) fn batches<T: Sync, R: Send>(
    worktree: &Worktree,
    mode: SyncMode,
    items: &[T],
    batch: usize,
    read: impl Fn(&Reader, &T) -> Result<R> + Sync,
    mut write: impl FnMut(Vec<R>) -> Result<()>,
) -> Result<()> {
    let (git, limits) = (&worktree.git, &worktree.engine.limits);
    let workers = most_workers().min(items.len().div_ceil(batch));
    std::thread::scope(|scope| {
        let start = |worker: usize| {
            let ((sender, receiver), read) = (mpsc::sync_channel::<Result<Vec<R>>>(1), &read);
            scope.spawn(move || {
                if mode == SyncMode::Background {
                    give_way();
                }
                let (reader, mut chunks) =
                    (git.reader(Fetch::Never), items.chunks(batch).skip(worker).step_by(workers));
                // Sending fails once the writer has failed and hung up.
                chunks.try_for_each(|chunk| {
                    sender.send(chunk.iter().map(|item| read(&reader, item)).collect()).ok()
                })
            });
            receiver
        };
        let receivers: Vec<_> = (0..workers).map(start).collect();
        let mut results = receivers.iter().cycle().map_while(|receiver| receiver.recv().ok());
        results.try_for_each(|results| write(results?).and_then(|()| limits.check()))
    })
}

#[derive(Default)]
struct Frontier {
    seen: FxHashSet<Oid>,
    unread: Vec<Oid>,
    being_read: usize,
    idle: usize,
}

/// The commits that `tips` reach, but for any that cannot be read. Each worker takes another line of history.
pub(super) fn ancestry(git: &Repository, tips: &[Oid]) -> FxHashMap<Oid, CommitHeader> {
    let seen = tips.iter().copied().collect();
    let (frontier, changed) =
        (Mutex::new(Frontier { seen, unread: tips.to_vec(), ..Frontier::default() }), Condvar::new());
    let work = || {
        let (reader, mut found) = (git.reader(Fetch::Never), Vec::new());
        let mut state = frontier.lock().ok()?;
        loop {
            if let Some(id) = state.unread.pop() {
                state.being_read += 1;
                drop(state);
                // A worker that died here would leave the others waiting for it.
                let header =
                    std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| reader.header(id).ok()));
                let header = header.ok().flatten();
                state = frontier.lock().ok()?;
                state.being_read -= 1;
                let Frontier { seen, unread, idle, .. } = &mut *state;
                unread
                    .extend(header.iter().flat_map(|header| &header.parents).filter(|&&id| seen.insert(id)));
                found.extend(header);
                if unread.len() > 1 && *idle > 0 {
                    changed.notify_one();
                }
            } else if state.being_read == 0 {
                changed.notify_all();
                return Some(found);
            } else {
                state.idle += 1;
                state = changed.wait(state).ok()?;
                state.idle -= 1;
            }
        }
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..most_workers()).map(|_| scope.spawn(work)).collect();
        let found = workers.into_iter().filter_map(|worker| worker.join().ok()?).flatten();
        found.map(|header| (header.id, header)).collect()
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn spread_work_comes_back_in_order() {
        assert_eq!(super::spread(1001, 300, |at| at), Vec::from_iter(0..1001));
    }
}
