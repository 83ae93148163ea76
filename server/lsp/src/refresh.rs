//! Background work: indexing, preparing line history, and noticing what changed outside the editor.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use postil_engine::{Repo, SyncMode, Watch, is_in_repository};
use serde_json::{Value, json};
use tokio::task::JoinHandle;
use tower_lsp::lsp_types::Url;
use tower_lsp::lsp_types::notification::Notification;

use crate::diagnostics::Publisher;
use crate::documents::Document;
use crate::session::Session;
use crate::{drafts, progress, queue};

const POLL_INTERVAL: Duration = Duration::from_secs(1);
const TYPING_PAUSE: Duration = Duration::from_millis(150);

enum Changed {}

impl Notification for Changed {
    type Params = Value;
    const METHOD: &str = "postil/changed";
}

struct Worktree {
    watch: Watch,
    /// `None` while there is work left to do.
    stamp: Option<u64>,
    /// Ends with whether the index is now up to date.
    syncing: Option<JoinHandle<bool>>,
}

pub(crate) async fn publish(session: &Session, document: &Document) {
    let marks = session.checked_marks(document).await;
    let has_lenses = session.can(|client| Some(client.text_document.as_ref()?.code_lens.is_some()))
        || session.can(|client| Some(client.workspace.as_ref()?.code_lens.is_some()));
    let publisher = Publisher {
        document,
        levels: session.settings().diagnostics.clone(),
        encoding: session.encoding(),
        has_lenses,
    };
    let problems = session
        .engine
        .note_problems(&document.file, &document.text)
        .map(|problems| publisher.of_problems(problems));
    let found = [marks.map(|marks| publisher.of_marks(&marks)), problems];
    if session.is_current(document) && found.iter().any(Option::is_some) {
        session
            .client
            .publish_diagnostics(
                document.uri.clone(),
                found.into_iter().flatten().flatten().collect(),
                Some(document.version),
            )
            .await;
    }
}

pub(crate) async fn after_typing(session: Arc<Session>, document: Document) {
    tokio::time::sleep(TYPING_PAUSE).await;
    if session.is_current(&document) {
        publish(&session, &document).await;
        // Those that wait for this file to change, or did until it had.
        let is_partner = |marks: &crate::marks::Marks| {
            marks
                .co_changes
                .changes_with
                .iter()
                .chain(&marks.co_changes.tests)
                .any(|partner| partner.path.on_disk(&marks.root) == document.file)
        };
        let waiting: Vec<PathBuf> = session
            .marks()
            .iter()
            .filter(|(_, marks)| is_partner(marks) || marks.awaited().any(|file| file == document.file))
            .map(|(file, _)| file.clone())
            .collect();
        queue::add(&session, waiting);
    }
}

/// Works out anew all that the open files at or below a folder show.
pub(crate) fn changed(session: &Arc<Session>, root: &Path) {
    session.outdate_marks(root);
    let is_within = |file: &PathBuf| {
        file.starts_with(root) || session.marks().get(file).is_some_and(|marks| marks.root == root)
    };
    let files: Vec<PathBuf> = session.documents().keys().cloned().collect();
    queue::add(session, files.into_iter().filter(is_within));
    let (client, [lenses, hints]) = (
        session.client.clone(),
        [
            session.can(|client| client.workspace.as_ref()?.code_lens.as_ref()?.refresh_support),
            session.can(|client| client.workspace.as_ref()?.inlay_hint.as_ref()?.refresh_support)
                && (session.settings().inlay_hints || root == Path::new("")),
        ],
    );
    tokio::spawn(async move {
        let _ =
            tokio::join!(async { if lenses { client.code_lens_refresh().await } else { Ok(()) } }, async {
                if hints { client.inlay_hint_refresh().await } else { Ok(()) }
            });
    });
    notify(session, root);
}

pub(crate) fn notify(session: &Session, root: &Path) {
    if let Some(uri) = Url::from_file_path(root).ok().filter(|_| session.settings().notifications) {
        let client = session.client.clone();
        tokio::spawn(async move { client.send_notification::<Changed>(json!({"root": uri})).await });
    }
}

/// Keeps the worktrees of the workspace and of the open files indexed, and their marks current.
pub(crate) async fn watch(session: Arc<Session>) {
    let mut roots: HashMap<PathBuf, Option<PathBuf>> = HashMap::new();
    let mut outside: HashSet<PathBuf> = HashSet::new();
    let mut worktrees: HashMap<PathBuf, Worktree> = HashMap::new();
    loop {
        drafts::collect(&session).await;
        let places: BTreeSet<PathBuf> =
            session.documents().keys().cloned().chain(session.engine.workspace()).collect();
        // A folder that was in no repository is asked again once `git init` has run there.
        for place in outside.extract_if(|place| !places.contains(place) || is_in_repository(place)) {
            roots.remove(&place);
        }
        roots.retain(|place, _| places.contains(place));
        for place in places.into_iter().filter(|place| !roots.contains_key(place)).collect::<Vec<_>>() {
            if !is_in_repository(&place) {
                outside.insert(place.clone());
            }
            let found = session.ask(place.clone(), |repo| Ok((repo.root().to_owned(), repo.watch()))).await;
            roots.insert(place, found.as_ref().map(|(root, _)| root.clone()));
            if let Some((root, watch)) = found {
                worktrees.entry(root).or_insert(Worktree { watch, stamp: None, syncing: None });
            }
        }
        worktrees.retain(|root, _| roots.values().flatten().any(|used| used == root));
        for (root, worktree) in &mut worktrees {
            if let Some(finished) = worktree.syncing.take_if(|task| task.is_finished())
                && !finished.await.unwrap_or(true)
            {
                worktree.stamp = None;
            }
            let stamp = Some(stamp(&session, root, &worktree.watch));
            if worktree.stamp != stamp && worktree.syncing.is_none() {
                // On its own, so that one long sync holds up neither the other repositories nor a draft.
                (worktree.stamp, worktree.syncing) =
                    (stamp, Some(tokio::spawn(catch_up(Arc::clone(&session), root.clone()))));
            }
        }
        let _ = tokio::time::timeout(POLL_INTERVAL, session.wake.notified()).await;
    }
}

/// Covers the files that a finding waits for, which an agent or another editor may change.
fn stamp(session: &Session, root: &Path, watch: &Watch) -> u64 {
    let awaited: BTreeSet<PathBuf> = session
        .marks()
        .values()
        .filter(|marks| marks.root == root)
        .flat_map(|marks| marks.awaited().collect::<Vec<_>>())
        .collect();
    let mut hasher = DefaultHasher::new();
    (
        watch.stamp(),
        awaited.iter().map(|file| file.metadata().and_then(|meta| meta.modified()).ok()).collect::<Vec<_>>(),
    )
        .hash(&mut hasher);
    hasher.finish()
}

/// False while another process is indexing, so that we come back for its result.
async fn catch_up(session: Arc<Session>, root: PathBuf) -> bool {
    let (steps, shown) = tokio::sync::mpsc::unbounded_channel();
    if session.can(|client| client.window.as_ref()?.work_done_progress) {
        tokio::spawn(progress::show(session.client.clone(), shown));
    }
    let sync = move |repo: &mut Repo| {
        repo.sync(SyncMode::Background, &|_, done, total| _ = steps.send((done, total)))
            .and_then(|_| repo.is_up_to_date())
    };
    let is_done = session.ask(root.clone(), sync).await.unwrap_or(true);
    changed(&session, &root);
    session.engine.index_when_idle(root);
    is_done
}
