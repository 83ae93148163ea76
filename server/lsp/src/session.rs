//! What the server knows of one editor, and its way to the engine.

use dashmap::DashMap;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use postil_engine::{Caller, Engine, Error, Limits, Repo, Result};
use serde_json::Value;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use tower_lsp::Client;
use tower_lsp::lsp_types::{
    ClientCapabilities, MarkupKind, MessageType, Position, Range, ShowDocumentParams, Url,
};

use crate::documents::{Document, file_of};
use crate::drafts::Draft;
use crate::marks::Marks;
use crate::positions::Encoding;
use crate::settings::Settings;
use crate::style::Style;

pub(crate) struct Session {
    pub engine: Engine,
    pub client: Client,
    pub mcp: Value,
    pub capabilities: OnceLock<ClientCapabilities>,
    /// As the editor gives it.
    pub editor: OnceLock<String>,
    settings: Mutex<Settings>,
    documents: Mutex<HashMap<PathBuf, Document>>,
    /// The latest of each open file, which may be of an earlier text.
    marks: Mutex<HashMap<PathBuf, Arc<Marks>>>,
    pub drafts: tokio::sync::Mutex<Vec<Draft>>,
    /// The text of each note as a command last gave it to the editor, by its id.
    pub notes_seen: DashMap<String, String>,
    /// What the editor has been told, so that a lasting fault is told once.
    reported: Mutex<HashSet<String>>,
    pub queue: crate::queue::Queue,
    /// Has the watcher look now.
    pub wake: Notify,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Session {
    pub(crate) fn new(engine: Engine, client: Client, mcp: Value) -> Self {
        let (capabilities, editor, settings, documents, marks, drafts, notes_seen, reported, queue, wake) =
            Default::default();
        Self {
            engine,
            client,
            mcp,
            capabilities,
            editor,
            settings,
            documents,
            marks,
            drafts,
            notes_seen,
            reported,
            queue,
            wake,
        }
    }

    pub(crate) fn settings(&self) -> MutexGuard<'_, Settings> {
        lock(&self.settings)
    }

    pub(crate) fn documents(&self) -> MutexGuard<'_, HashMap<PathBuf, Document>> {
        lock(&self.documents)
    }

    pub(crate) fn marks(&self) -> MutexGuard<'_, HashMap<PathBuf, Arc<Marks>>> {
        lock(&self.marks)
    }

    pub(crate) fn document(&self, uri: &Url) -> Option<Document> {
        self.documents().get(&file_of(uri)?).cloned()
    }

    pub(crate) fn is_current(&self, document: &Document) -> bool {
        self.documents().get(&document.file).is_some_and(|open| Arc::ptr_eq(&open.text, &document.text))
    }

    pub(crate) fn encoding(&self) -> Encoding {
        self.capabilities.get().map(Encoding::negotiate).unwrap_or_default()
    }

    pub(crate) fn can(&self, ability: impl Fn(&ClientCapabilities) -> Option<bool>) -> bool {
        self.capabilities.get().and_then(ability).unwrap_or(false)
    }

    fn is_editor(&self, name: &str) -> bool {
        self.editor.get().is_some_and(|own| own.eq_ignore_ascii_case(name))
    }

    /// Neovim takes Markdown but shows its source, with each backslash, and wraps lines on hidden addresses.
    pub(crate) fn hover_style(&self) -> Style {
        let takes_markdown = self.can(|client| {
            Some(
                client
                    .text_document
                    .as_ref()?
                    .hover
                    .as_ref()?
                    .content_format
                    .as_ref()?
                    .contains(&MarkupKind::Markdown),
            )
        });
        if (takes_markdown && !self.is_editor("neovim")) || self.settings().command_links {
            Style::Markdown
        } else {
            Style::Plain
        }
    }

    pub(crate) async fn demand<T: Send + 'static>(
        &self,
        file: PathBuf,
        question: impl FnOnce(&mut Repo) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.demand_within(file, Limits::default(), question).await
    }

    /// Asks the engine on a thread of its own, where a panic costs this question alone.
    async fn demand_within<T: Send + 'static>(
        &self,
        file: PathBuf,
        limits: Limits,
        question: impl FnOnce(&mut Repo) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        // When the editor cancels a request, its future is dropped, and this guard with it.
        let abandoned = CancellationToken::new();
        let _guard = abandoned.clone().drop_guard();
        let (engine, span) = (
            self.engine.with_limits(limits.until(move || abandoned.is_cancelled())),
            tracing::Span::current(),
        );
        let work = move || {
            let _entered = span.enter();
            let mut repo = engine.open(&file, Caller::Person)?;
            Ok((question(&mut repo)?, repo.take_warnings()))
        };
        let (answer, warnings) = tokio::task::spawn_blocking(work).await.unwrap_or_else(|panic| {
            self.engine.data().log_fault("lsp", &panic.to_string());
            Err(Error::request(format!("Postil failed on this request: {panic}")))
        })?;
        for warning in warnings.into_iter().filter(|warning| self.is_news(warning)) {
            self.client.log_message(MessageType::WARNING, warning).await;
        }
        Ok(answer)
    }

    /// For what nobody asked for. `None` outside a repository, and after a failure, which the user is told of once.
    pub(crate) async fn ask<T: Send + 'static>(
        &self,
        file: PathBuf,
        question: impl FnOnce(&mut Repo) -> Result<T> + Send + 'static,
    ) -> Option<T> {
        self.ask_within(file, Limits::default(), question).await
    }

    pub(crate) async fn ask_within<T: Send + 'static>(
        &self,
        file: PathBuf,
        limits: Limits,
        question: impl FnOnce(&mut Repo) -> Result<T> + Send + 'static,
    ) -> Option<T> {
        match self.demand_within(file, limits, question).await {
            // A file that is binary or too large is no fault of anyone's.
            Err(error)
                if !error.is_no_repository()
                    && !matches!(error, Error::Request { .. } | Error::Cancelled)
                    && self.is_news(&error.explain()) =>
            {
                self.engine.data().log_fault("lsp", &error.explain());
                self.tell(MessageType::WARNING, &error.explain()).await;
                None
            }
            outcome => outcome.ok(),
        }
    }

    fn is_news(&self, message: &str) -> bool {
        lock(&self.reported).insert(message.to_owned())
    }

    /// VS Code makes links of `[a](b)` in a message.
    pub(crate) async fn tell(&self, kind: MessageType, message: &str) {
        self.client
            .show_message(
                kind,
                format!("Postil: {}", postil_engine::text::line(message, 500).replace("](", "] (")),
            )
            .await;
    }

    /// Opens a file, at a line from 0, or else says where it is.
    pub(crate) fn show(self: &Arc<Self>, file: &std::path::Path, line: Option<u32>) {
        let Ok(uri) = Url::from_file_path(file) else { return };
        // Helix does it without saying that it can.
        let can_show = self.is_editor("helix")
            || self.can(|client| Some(client.window.as_ref()?.show_document.as_ref()?.support));
        let selection = line.map(|line| Range::new(Position::new(line, 0), Position::new(line, 0)));
        let request = ShowDocumentParams { uri, external: None, take_focus: Some(true), selection };
        let (session, message) = (Arc::clone(self), format!("open {}", file.display()));
        // Without waiting, since an editor may answer only after our own reply.
        tokio::spawn(async move {
            if !(can_show && session.client.show_document(request).await.unwrap_or(false)) {
                session.tell(MessageType::INFO, &message).await;
            }
        });
    }
}
