//! A notes ref on a remote: the only place where Postil uses the network through git, and only when asked.

use std::collections::BTreeMap;
use std::io::Write;

use bstr::ByteSlice;

use crate::program::{git, git_with_input};
use crate::{Fetch, Oid, Repository, Result};

const MAX_NOTE_BYTES: usize = 4 << 20;

/// One state of a notes ref.
#[derive(Default)]
pub struct Notes {
    pub commit: Option<Oid>,
    /// By the commit that each is on.
    pub texts: BTreeMap<Oid, String>,
    /// Too large to read, and so passed on as they are: each one's commit and blob.
    unread: Vec<(Oid, Oid)>,
}

impl Notes {
    pub fn oversized(&self) -> impl Iterator<Item = Oid> {
        self.unread.iter().map(|&(on, _)| on)
    }
}

impl Repository {
    /// The current branch's remote, else `origin`, else the only one.
    pub fn default_remote(&self) -> Option<String> {
        let names: Vec<String> =
            self.inner.to_thread_local().remote_names().iter().map(ToString::to_string).collect();
        let branch = git(self.root(), &["symbolic-ref", "--short", "HEAD"]).ok();
        let tracked =
            branch.and_then(|branch| self.config(&format!("branch.{}.remote", branch.trim().to_str_lossy())));
        let only = names.first().filter(|_| names.len() == 1).cloned();
        [tracked, Some("origin".into()), only].into_iter().flatten().find(|name| names.contains(name))
    }

    /// Makes the local ref the remote's, and reads it.
    pub fn fetch_notes(&self, remote: &str, name: &str) -> Result<Notes> {
        if git(self.root(), &["ls-remote", "--end-of-options", remote, name])?.is_empty() {
            return Ok(Notes::default());
        }
        git(
            self.root(),
            &[
                "fetch",
                "--quiet",
                "--no-tags",
                "--no-write-fetch-head",
                "--no-recurse-submodules",
                "--end-of-options",
                remote,
                &format!("+{name}:{name}"),
            ],
        )?;
        let (commit, reader) = (self.resolve(name)?, self.reader(Fetch::IfPromised));
        let mut notes = Notes { commit: Some(commit), ..Notes::default() };
        for file in reader.diff(None, Some(reader.header(commit)?.tree))? {
            // Git spreads many notes over folders named by the start of the sha.
            if let Some((on, blob)) = Oid::from_hex(file.path.as_bytes().replace("/", ""))
                .zip(file.new.and_then(|entry| entry.file()))
            {
                match reader.blob_within(blob, MAX_NOTE_BYTES)? {
                    Some(text) => drop(notes.texts.insert(on, text.to_str_lossy().into_owned())),
                    None => notes.unread.push((on, blob)),
                }
            }
        }
        Ok(notes)
    }

    /// Commits `notes.texts` on top of `notes.commit`, or in its place, and pushes that. It fails if the remote has moved since.
    pub fn push_notes(&self, remote: &str, name: &str, notes: &Notes, drops_history: bool) -> Result<()> {
        const MESSAGE: &str = "Share the reasons behind commits\n";
        let committer = git(self.root(), &["var", "GIT_COMMITTER_IDENT"])?;
        let from = notes
            .commit
            .filter(|_| !drops_history)
            .map(|commit| format!("from {commit}\n"))
            .unwrap_or_default();
        let mut stream = format!(
            "reset {name}\ncommit {name}\ncommitter {}\ndata {}\n{MESSAGE}{from}deleteall\n",
            committer.trim().as_bstr(),
            MESSAGE.len()
        )
        .into_bytes();
        for (on, text) in &notes.texts {
            let _ = write!(stream, "M 644 inline {on}\ndata {}\n{text}\n", text.len());
        }
        for (on, blob) in &notes.unread {
            let _ = writeln!(stream, "M 644 {blob} {on}");
        }
        git_with_input(self.root(), &["fast-import", "--quiet", "--force"], &stream)?;
        git(
            self.root(),
            &[
                "push",
                "--quiet",
                "--no-follow-tags",
                &format!(
                    "--force-with-lease={name}:{}",
                    notes.commit.map(|commit| commit.to_string()).unwrap_or_default()
                ),
                "--no-recurse-submodules",
                "--end-of-options",
                remote,
                &format!("{name}:{name}"),
            ],
        )
        .map(drop)
    }
}
