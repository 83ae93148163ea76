//! Background work: indexing, preparing line history, and noticing what changed outside the editor.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use postil_engine::{SyncMode, Watch};
use tokio::sync::Semaphore;

use crate::annotations;
use crate::documents::Document;
use crate::server::Session;

const POLL_INTERVAL: Duration = Duration::from_secs(1);
const TYPING_PAUSE: Duration = Duration::from_millis(150);

/// Restoring a session opens dozens of files, and tracing them must not take every core.
static PREPARING: Semaphore = Semaphore::const_new(1);

struct Worktree {
    watch: Watch,
    /// `None` while there is work left to do.
    stamp: Option<u64>,
}

fn is_current(session: &Session, document: &Document) -> bool {
    session.documents().get(&document.file).is_some_and(|open| Arc::ptr_eq(&open.text, &document.text))
}

async fn publish(session: &Session, document: Document) {
    let (asked, encoding) = (document.clone(), session.encoding());
    let found = session
        .ask(document.file.clone(), move |repo| annotations::diagnostics(repo, &asked, encoding))
        .await;
    if let Some(diagnostics) = found.filter(|_| is_current(session, &document)) {
        session.client.publish_diagnostics(document.uri, diagnostics, Some(document.version)).await;
    }
}

pub(crate) async fn opened(session: Arc<Session>, document: Document) {
    let file = document.file.clone();
    publish(&session, document).await;
    let _turn = PREPARING.acquire().await;
    if session.documents().contains_key(&file) {
        session.ask(file.clone(), move |repo| repo.prepare(&repo.path_of(&file)?)).await;
    }
}

pub(crate) async fn after_typing(session: Arc<Session>, document: Document) {
    tokio::time::sleep(TYPING_PAUSE).await;
    if is_current(&session, &document) {
        publish(&session, document).await;
    }
}

/// Keeps the worktrees of the open files indexed, and their marks current.
pub(crate) async fn watch(session: Arc<Session>) {
    let mut roots: HashMap<PathBuf, Option<PathBuf>> = HashMap::new();
    let mut worktrees: HashMap<PathBuf, Worktree> = HashMap::new();
    loop {
        let files: Vec<PathBuf> = session.documents().keys().cloned().collect();
        roots.retain(|file, _| files.contains(file));
        for file in files.into_iter().filter(|file| !roots.contains_key(file)).collect::<Vec<_>>() {
            let found = session.ask(file.clone(), |repo| Ok((repo.root().to_owned(), repo.watch()))).await;
            roots.insert(file, found.as_ref().map(|(root, _)| root.clone()));
            if let Some((root, watch)) = found {
                worktrees.entry(root).or_insert(Worktree { watch, stamp: None });
            }
        }
        worktrees.retain(|root, _| roots.values().flatten().any(|used| used == root));
        for (root, worktree) in &mut worktrees {
            let stamp = Some(worktree.watch.stamp());
            if worktree.stamp != stamp {
                let documents = session
                    .documents()
                    .values()
                    .filter(|open| roots.get(&open.file).is_some_and(|own| own.as_ref() == Some(root)))
                    .cloned()
                    .collect();
                worktree.stamp = if catch_up(&session, root.clone(), documents).await { stamp } else { None };
            }
        }
        let _ = tokio::time::timeout(POLL_INTERVAL, session.opened.notified()).await;
    }
}

/// False while another process is indexing, so that we come back for its result.
async fn catch_up(session: &Arc<Session>, root: PathBuf, documents: Vec<Document>) -> bool {
    let sync = |repo: &mut postil_engine::Repo| {
        repo.sync(SyncMode::Background, &|_, _, _| {}).and_then(|_| repo.is_up_to_date())
    };
    let is_done = session.ask(root.clone(), sync).await.unwrap_or(true);
    session.engine.index_when_idle(root);
    for document in documents {
        let latest = session.documents().get(&document.file).cloned();
        if let Some(latest) = latest {
            tokio::spawn(opened(Arc::clone(session), latest));
        }
    }
    if session.can_refresh_lenses() {
        let client = session.client.clone();
        tokio::spawn(async move { client.code_lens_refresh().await });
    }
    is_done
}
