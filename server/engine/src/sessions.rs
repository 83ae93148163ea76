//! Keeps what an agent's session did, so that a commit can take it as its reason.
//!
//! `capture` and `prompt` write records. `bind` gives each new commit the records whose edits it has, as a `story`.
//! `carry` moves stories to rewritten commits, and `share` to other clones. `import` does all that for past sessions.
//! `turns` notices from the lines that are `standing` when a person has an edit taken back, and keeps `corrections`.

mod bind;
mod capture;
mod carry;
mod checks;
mod corrections;
mod fate;
mod import;
mod patch;
mod prompt;
mod share;
mod split;
mod standing;
mod story;
mod sync;
mod turns;
mod view;

use postil_syntax::shell;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use postil_git::RepoPath;
use postil_memory::{Action, Record, id_from};
use xxhash_rust::xxh3::xxh3_64;

pub(crate) use self::bind::bind_new_commits;
pub(crate) use self::capture::{leave_for_model, record_command, record_edit, record_read, record_stop};
pub use self::corrections::{CorrectedPlace, Correction};
pub(crate) use self::corrections::{
    corrections_in_force, find_correction, forget_correction, list_corrections, promote_correction,
};
pub(crate) use self::fate::{EditFate, edit_fates};
pub(crate) use self::import::import_sessions;
pub use self::import::{Imported, ImportedCommit, PastSession, PastStep};
pub(crate) use self::prompt::record_prompt;
pub use self::share::{Outgoing, Pulled, SharedCommit};
pub(crate) use self::share::{outgoing_stories, pull_stories, push_stories};
pub(crate) use self::standing::is_like_head;
pub(crate) use self::sync::{sync, sync_all, sync_and_answer};
pub(crate) use self::turns::follow_turn;
pub use self::view::{Forgotten, SessionView};
pub(crate) use self::view::{forget_session, list_sessions, show_session};
use crate::base::{Error, Limits, Result};
use crate::index::Repo;
use crate::notes::{Notes, Scope, open_scope};
use crate::worktree::{Caller, Engine};

/// One event of one session.
#[derive(Clone)]
pub struct Session {
    pub(crate) engine: Engine,
    /// Ours, which is short and says nothing of the client's.
    id: String,
    client: &'static str,
    /// One context window: a subagent has its own.
    context: String,
    pub(crate) folder: PathBuf,
}

impl Session {
    pub(crate) fn new(
        engine: &Engine,
        client: &'static str,
        id: &str,
        subagent: Option<&str>,
        folder: &Path,
    ) -> Self {
        let id = id_from(xxh3_64(id.as_bytes()));
        let context = subagent.iter().fold(id.clone(), |id, agent| format!("{id}/{agent}"));
        Self { engine: engine.clone(), id, client, context, folder: folder.to_owned() }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// What cards and other advice are counted against.
    pub fn context(&self) -> &str {
        &self.context
    }

    /// A subagent has not heard what the person said.
    pub(crate) fn is_subagent(&self) -> bool {
        self.context != self.id
    }

    pub(crate) fn scope(&self) -> Result<Scope> {
        open_scope(&self.engine, &self.folder, None, Caller::Hook)
    }

    /// A path as one of a line's commands would find it.
    pub(crate) fn path_in(&self, command: &shell::Simple, typed: &str) -> PathBuf {
        let step = |folder: &Path, typed: &str| {
            let after = |name: &str| {
                let rest =
                    typed.strip_prefix(&format!("${name}")).or(typed.strip_prefix(&format!("${{{name}}}")))?;
                rest.strip_prefix('/').or(rest.is_empty().then_some(""))
            };
            match (after("POSTIL_HOME"), after("HOME"), after("PWD")) {
                (Some(rest), ..) => self.engine.data().path().join(rest),
                (_, Some(rest), _) => self.engine.expand_home(folder, &format!("~/{rest}")),
                (.., Some(rest)) => folder.join(rest),
                // Git's bash writes `/c/src`.
                _ if cfg!(windows) && matches!(typed.as_bytes(), [b'/', b'a'..=b'z', b'/', ..]) => {
                    format!("{}:{}", &typed[1..2], &typed[2..]).into()
                }
                _ => self.engine.expand_home(folder, typed),
            }
        };
        let folder = command.folders.iter().fold(self.folder.clone(), |folder, next| {
            // After a command, a client may report the folder that it ended in.
            let inside = step(&folder, next);
            if !inside.exists() && folder.ends_with(next) { folder } else { inside }
        });
        step(&folder, typed)
    }

    /// The same event, for an engine that does without the data folder.
    pub fn without_storage(&self) -> Self {
        Self { engine: self.engine.without_storage(), ..self.clone() }
    }

    /// The file decides the repository, since an agent may work in another worktree or a submodule.
    pub fn repo_of(&self, file: &Path) -> Result<Option<Repo>> {
        self.repo_within(file, Limits::default())
    }

    pub fn repo_within(&self, file: &Path, limits: Limits) -> Result<Option<Repo>> {
        match Repo::open(&self.engine.with_limits(limits), &self.folder.join(file), Caller::Hook) {
            Err(error) if error.is_no_repository() => Ok(None),
            opened => opened.map(Some),
        }
    }

    /// False if capture is off, or a twin of this hook was first.
    fn keep(&self, notes: &Notes, action: Action) -> Result<bool> {
        let repo = notes.repo.ok();
        // A repository that Postil was told to leave alone is not the same as none.
        let is_left_alone = matches!(notes.repo, Err(Error::NotRegistered(_)));
        let record = Record {
            id: 0,
            session: self.id.clone(),
            repository: repo.map(|repo| repo.id().to_owned()),
            worktree: repo.map(|repo| repo.worktree_key()).unwrap_or_default(),
            head: repo.and_then(|repo| repo.head_id()).map(|head| head.to_string()),
            time: Timestamp::now().as_millisecond(),
            action,
            is_taken: false,
        };
        Ok(notes.settings.session.capture
            && !is_left_alone
            && notes.journal.add_record(self.client, &record)?)
    }

    /// The repository and path of a file whose use is worth a record.
    fn place_of(&self, file: &Path) -> Result<Option<(Repo, RepoPath)>> {
        let Some(repo) = self.repo_of(file)?.filter(|repo| repo.settings.session.capture) else {
            return Ok(None);
        };
        let path = repo.path_of(&self.folder.join(file))?;
        Ok((!path.is_root() && !path.parts().any(|part| part == b".git")).then_some((repo, path)))
    }

    /// False if this context has been told the same, as by a twin of this hook.
    pub fn claim(&self, text: &str) -> Result<bool> {
        Ok(self.engine.journal(Caller::Hook)?.claim_shown(
            &self.context,
            &[format!("text {:x}", xxh3_64(text.as_bytes()))],
            "",
        )?)
    }

    /// Keeps advice until [`Self::release`], for a client that takes none before a tool runs.
    pub fn hold(&self, text: &str) -> Result<()> {
        Ok(self.engine.journal(Caller::Hook)?.hold(&self.context, text)?)
    }

    pub fn release(&self) -> Result<Vec<String>> {
        Ok(self.engine.journal(Caller::Hook)?.release(&self.context)?)
    }
}
