//! The editor's open files.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use tokio_util::sync::CancellationToken;
use tower_lsp::lsp_types::{TextDocumentContentChangeEvent, Url};

use crate::positions::Encoding;

#[derive(Clone)]
pub(crate) struct Document {
    /// As the editor spelled it, which is how it must be sent back.
    pub uri: Url,
    pub file: PathBuf,
    pub text: Arc<str>,
    pub version: i32,
    /// When the person last did something in it, which is all that tells of its being visible.
    pub used: Instant,
    /// Cancelled once the editor has a newer text, or has closed the file.
    pub outdated: CancellationToken,
}

/// `None` for `untitled:`, `git:` and the like, and for the bare `file://` of an unnamed buffer.
pub(crate) fn file_of(uri: &Url) -> Option<PathBuf> {
    (uri.scheme() == "file")
        .then(|| uri.to_file_path().ok())
        .flatten()
        .filter(|file| file.file_name().is_some())
}

impl Document {
    pub(crate) fn apply(
        &mut self,
        changes: Vec<TextDocumentContentChangeEvent>,
        version: i32,
        encoding: Encoding,
    ) {
        let mut text = self.text.to_string();
        for change in changes {
            let bytes = change.range.map_or(0..text.len(), |range| {
                encoding.offset(&text, range.start)..encoding.offset(&text, range.end)
            });
            text.replace_range(bytes.start..bytes.end.max(bytes.start), &change.text);
        }
        (self.text, self.version, self.used) = (text.into(), version, Instant::now());
        std::mem::take(&mut self.outdated).cancel();
    }
}
