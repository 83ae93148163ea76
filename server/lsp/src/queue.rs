//! The open files whose marks and history are to be worked out anew. A branch switch brings hundreds at once, so they
//! take turns, the one that was used last first. A file that is asked for again while it waits is done once.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use crate::documents::Document;
use crate::refresh::publish;
use crate::session::{Session, lock};

/// Tracing takes seconds and much memory, so the others wait until they are used.
const MAX_TRACED: usize = 8;

/// Apart, so that a long trace holds up no diagnostics.
#[derive(Default)]
pub(crate) struct Queue {
    marks: Mutex<Lane>,
    traces: Mutex<Lane>,
}

#[derive(Default)]
struct Lane {
    waiting: HashSet<PathBuf>,
    has_worker: bool,
}

impl Lane {
    /// True if the caller must start the worker.
    fn add(&mut self, files: impl IntoIterator<Item = PathBuf>) -> bool {
        self.waiting.extend(files);
        !std::mem::replace(&mut self.has_worker, true)
    }

    /// After `None`, the worker must end.
    fn next(&mut self, session: &Session) -> Option<Document> {
        let open = session.documents();
        self.waiting.retain(|file| open.contains_key(file));
        let next = self.waiting.iter().map(|file| &open[file]).max_by_key(|document| document.used).cloned();
        self.has_worker = next.as_ref().is_some_and(|document| self.waiting.remove(&document.file));
        next
    }
}

pub(crate) fn add(session: &Arc<Session>, files: impl IntoIterator<Item = PathBuf>) {
    let files: Vec<PathBuf> = files.into_iter().collect();
    if lock(&session.queue.marks).add(files) {
        let session = Arc::clone(session);
        tokio::spawn(async move {
            let next = || lock(&session.queue.marks).next(&session);
            while let Some(document) = next() {
                publish(&session, &document).await;
                trace(&session, document.file);
            }
        });
    }
}

/// The person has asked about a file, which so moves to the front.
pub(crate) fn note_use(session: &Arc<Session>, file: &Path) {
    let was_recent = is_recent(session, file);
    let is_open = session.documents().get_mut(file).map(|document| document.used = Instant::now()).is_some();
    if is_open && !was_recent {
        trace(session, file.to_owned());
    }
}

fn is_recent(session: &Session, file: &Path) -> bool {
    let open = session.documents();
    open.get(file).is_some_and(|own| open.values().filter(|other| other.used > own.used).count() < MAX_TRACED)
}

fn trace(session: &Arc<Session>, file: PathBuf) {
    if lock(&session.queue.traces).add([file]) {
        let session = Arc::clone(session);
        tokio::spawn(async move {
            let next = || lock(&session.queue.traces).next(&session);
            while let Some(Document { file, .. }) = next() {
                if is_recent(&session, &file) {
                    session.ask(file.clone(), move |repo| repo.prepare(&repo.path_of(&file)?)).await;
                }
            }
        });
    }
}
