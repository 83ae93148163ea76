use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use postil_engine::{Caller, Engine, Repo};
use serde_json::Value;
use tokio::sync::Notify;
use tower_lsp::jsonrpc::{self, Result};
use tower_lsp::lsp_types::*;
use tower_lsp::{Client, LanguageServer};

use crate::documents::{Document, file_of};
use crate::positions::Encoding;
use crate::{annotations, hover, refresh};

pub(crate) struct Backend(Arc<Session>);

pub(crate) struct Session {
    pub engine: Engine,
    pub client: Client,
    capabilities: OnceLock<ClientCapabilities>,
    documents: Mutex<HashMap<PathBuf, Document>>,
    /// What the editor has been told, so that a lasting fault is told once.
    reported: Mutex<HashSet<String>>,
    pub opened: Notify,
}

impl Backend {
    pub(crate) fn new(engine: Engine, client: Client) -> Self {
        let (capabilities, documents, reported, opened) = Default::default();
        Self(Arc::new(Session { engine, client, capabilities, documents, reported, opened }))
    }
}

impl Session {
    pub(crate) fn documents(&self) -> MutexGuard<'_, HashMap<PathBuf, Document>> {
        self.documents.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn document(&self, uri: &Url) -> Option<Document> {
        self.documents().get(&file_of(uri)?).cloned()
    }

    pub(crate) fn encoding(&self) -> Encoding {
        self.capabilities.get().map(Encoding::negotiate).unwrap_or_default()
    }

    pub(crate) fn can_refresh_lenses(&self) -> bool {
        self.capabilities
            .get()
            .and_then(|client| client.workspace.as_ref()?.code_lens.as_ref()?.refresh_support)
            .unwrap_or(false)
    }

    /// Asks the engine on a thread of its own, where a panic costs this question alone.
    ///
    /// `None` outside a repository, and after a failure, which the user is told of once.
    pub(crate) async fn ask<T: Send + 'static>(
        &self,
        file: PathBuf,
        question: impl FnOnce(&mut Repo) -> postil_engine::Result<T> + Send + 'static,
    ) -> Option<T> {
        let engine = self.engine.clone();
        let work = move || {
            engine
                .open(&file, Caller::Person)
                .and_then(|mut repo| Ok((question(&mut repo)?, repo.take_warnings())))
        };
        let (answer, messages) = match tokio::task::spawn_blocking(work).await {
            Ok(Ok((answer, warnings))) => (Some(answer), warnings),
            // A file that is binary or too large is no fault of anyone's.
            Ok(Err(error))
                if error.is_no_repository() || matches!(error, postil_engine::Error::Request { .. }) =>
            {
                return None;
            }
            Ok(Err(error)) => (None, vec![error.explain()]),
            Err(panic) => (None, vec![panic.to_string()]),
        };
        for message in messages {
            if !self.reported.lock().unwrap_or_else(PoisonError::into_inner).insert(message.clone()) {
                continue;
            } else if answer.is_some() {
                self.client.log_message(MessageType::WARNING, message).await;
            } else {
                self.engine.data().log_fault("lsp", &message);
                self.client.show_message(MessageType::WARNING, format!("Postil: {message}")).await;
            }
        }
        answer
    }
}

// tower-lsp overlaps handlers at their first `await`, so each one that changes a document does so before any.
#[tower_lsp::async_trait]
impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        self.0.capabilities.get_or_init(|| params.capabilities);
        Ok(InitializeResult {
            server_info: Some(ServerInfo {
                name: "postil".into(),
                version: Some(env!("CARGO_PKG_VERSION").into()),
            }),
            capabilities: ServerCapabilities {
                position_encoding: Some(self.0.encoding().kind()),
                text_document_sync: Some(TextDocumentSyncKind::INCREMENTAL.into()),
                hover_provider: Some(true.into()),
                code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(false) }),
                execute_command_provider: Some(ExecuteCommandOptions {
                    commands: vec![annotations::OPEN_COMMAND.into()],
                    ..Default::default()
                }),
                ..ServerCapabilities::default()
            },
        })
    }

    async fn initialized(&self, _: InitializedParams) {
        tokio::spawn(refresh::watch(Arc::clone(&self.0)));
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let TextDocumentItem { uri, text, version, .. } = params.text_document;
        let Some(file) = file_of(&uri) else { return };
        let document = Document { uri, file: file.clone(), text: text.into(), version };
        self.0.engine.set_buffer(&file, Arc::clone(&document.text));
        self.0.documents().insert(file, document.clone());
        self.0.opened.notify_one();
        tokio::spawn(refresh::opened(Arc::clone(&self.0), document));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let Some(mut document) = self.0.document(&params.text_document.uri) else { return };
        document.apply(params.content_changes, params.text_document.version, self.0.encoding());
        self.0.engine.set_buffer(&document.file, Arc::clone(&document.text));
        self.0.documents().insert(document.file.clone(), document.clone());
        tokio::spawn(refresh::after_typing(Arc::clone(&self.0), document));
    }

    async fn did_save(&self, _: DidSaveTextDocumentParams) {}

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        let Some(document) = self.0.document(&params.text_document.uri) else { return };
        self.0.documents().remove(&document.file);
        self.0.engine.close_buffer(&document.file);
        self.0.client.publish_diagnostics(document.uri, Vec::new(), None).await;
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        let (Some(document), encoding) = (self.0.document(&text_document.uri), self.0.encoding()) else {
            return Ok(None);
        };
        Ok(self
            .0
            .ask(document.file.clone(), move |repo| hover::hover(repo, &document, position, encoding))
            .await
            .flatten())
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        let (Some(document), encoding) = (self.0.document(&params.text_document.uri), self.0.encoding())
        else {
            return Ok(None);
        };
        Ok(self
            .0
            .ask(document.file.clone(), move |repo| annotations::lenses(repo, &document, encoding))
            .await)
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        let uri = params
            .arguments
            .first()
            .and_then(|uri| Url::parse(uri.as_str()?).ok())
            .filter(|uri| file_of(uri).is_some());
        let Some(uri) = uri.filter(|_| params.command == annotations::OPEN_COMMAND) else {
            return Err(jsonrpc::Error::invalid_params(format!(
                "the one command is `{}`, with a file URI",
                annotations::OPEN_COMMAND
            )));
        };
        let client = self.0.client.clone();
        tokio::spawn(async move {
            client
                .show_document(ShowDocumentParams {
                    uri,
                    external: None,
                    take_focus: Some(true),
                    selection: None,
                })
                .await
        });
        Ok(None)
    }
}
