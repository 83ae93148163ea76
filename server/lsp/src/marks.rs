//! All that an open file shows without being asked, worked out once for each text.

use std::path::PathBuf;
use std::sync::Arc;

use postil_engine::{Anchor, CoChanges, Finding, Limits, Note, Repo, RepoPath, Result, Subject};

use crate::documents::Document;
use crate::session::Session;

#[derive(Clone)]
pub(crate) struct Marks {
    /// `None` once something outside the text has changed.
    text: Option<Arc<str>>,
    pub root: PathBuf,
    pub path: RepoPath,
    pub notes: Vec<Note>,
    pub pending: Vec<Note>,
    pub co_changes: CoChanges,
    /// Empty until [`Session::checked_marks`], which takes longer.
    pub findings: Vec<Finding>,
}

impl Marks {
    fn of(repo: &Repo, document: &Document) -> Result<Self> {
        let path = repo.path_of(&document.file)?;
        Ok(Self {
            text: Some(Arc::clone(&document.text)),
            root: repo.root().to_owned(),
            notes: repo.notes().in_file(&path, true)?,
            pending: repo.notes().pending_in(&path)?,
            co_changes: repo.co_changes(&path)?,
            findings: Vec::new(),
            path,
        })
    }

    /// Each note's anchors in this file, with the line, from 0, to mark.
    pub(crate) fn placed<'a>(
        &'a self,
        notes: &'a [Note],
    ) -> impl Iterator<Item = (u32, &'a Note, &'a Anchor)> {
        let anchors = notes.iter().flat_map(|note| note.anchors.iter().map(move |anchor| (note, anchor)));
        anchors
            .filter(|(_, anchor)| anchor.location.path == self.path)
            .map(|(note, anchor)| (anchor.location.line.map_or(0, |line| line - 1), note, anchor))
    }

    /// The files whose change would clear a finding.
    pub(crate) fn awaited(&self) -> impl Iterator<Item = PathBuf> {
        self.findings
            .iter()
            .filter(|finding| finding.because_of.is_some())
            .map(|finding| finding.path.on_disk(&self.root))
    }
}

impl Session {
    pub(crate) async fn current_marks(&self, document: &Document) -> Option<Arc<Marks>> {
        let known = self.marks().get(&document.file).cloned();
        if let Some(known) =
            known.filter(|marks| marks.text.as_ref().is_some_and(|text| Arc::ptr_eq(text, &document.text)))
        {
            return Some(known);
        }
        let asked = document.clone();
        self.ask(document.file.clone(), move |repo| Marks::of(repo, &asked)).await.map(Arc::new)
    }

    /// Anew and with findings, and kept for code actions. A newer keystroke cancels it.
    #[tracing::instrument(level = "debug", skip_all, fields(version = document.version))]
    pub(crate) async fn checked_marks(&self, document: &Document) -> Option<Arc<Marks>> {
        let asked = document.clone();
        let check = move |repo: &mut Repo| {
            let marks = Marks::of(repo, &asked)?;
            Ok(Arc::new(Marks {
                findings: repo.check(&Subject::File(marks.path.clone()))?.findings,
                ..marks
            }))
        };
        let outdated = document.outdated.clone();
        let limits = Limits::default().until(move || outdated.is_cancelled());
        let marks = self.ask_within(document.file.clone(), limits, check).await?;
        if self.is_current(document) {
            self.marks().insert(document.file.clone(), Arc::clone(&marks));
        }
        Some(marks)
    }

    pub(crate) fn outdate_marks(&self, root: &std::path::Path) {
        self.marks()
            .values_mut()
            .filter(|marks| marks.root == root)
            .for_each(|marks| Arc::make_mut(marks).text = None);
    }
}
