//! Spreads reading over the cores while one thread writes.

use std::sync::{Mutex, mpsc};

use postil_git::{Fetch, Reader, Repository};

use crate::Result;

/// Each worker holds some 40 MB of git's caches, and one writer cannot keep up with more.
const MAX_WORKERS: usize = 8;

/// Calls `read` for each item on worker threads, and `write` for each batch on this one, roughly in order.
pub(crate) fn batches<T: Sync, R: Send>(
    git: &Repository,
    items: &[T],
    batch: usize,
    read: impl Fn(&Reader, &T) -> Result<R> + Sync,
    mut write: impl FnMut(Vec<R>) -> Result<()>,
) -> Result<()> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let workers = cores.min(MAX_WORKERS).min(items.len().div_ceil(batch));
    let queue = Mutex::new(items.chunks(batch));
    std::thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(workers);
        for _ in 0..workers {
            let (sender, queue, read) = (sender.clone(), &queue, &read);
            scope.spawn(move || {
                let reader = git.reader(Fetch::Never);
                let next = || queue.lock().ok()?.next();
                while let Some(chunk) = next() {
                    // The writer has failed and hung up.
                    if sender.send(chunk.iter().map(|item| read(&reader, item)).collect()).is_err() {
                        return;
                    }
                }
            });
        }
        drop(sender);
        receiver.into_iter().try_for_each(|results: Result<Vec<R>>| write(results?))
    })
}
