//! Keeps what an agent's session did, so that a commit can take it as its reason.

mod advice;
mod bind;
mod carry;
pub(crate) mod fate;
pub(crate) mod lines;
mod prompt;
mod sessions;
mod share;
mod story;

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use postil_git::{Oid, RepoPath};
use postil_memory::{CheckRun, Deed, Journal, LineEdit, Record, id_from};
use xxhash_rust::xxh3::xxh3_64;

pub(crate) use self::advice::telling_words;
pub use self::advice::{Hindsight, Welcome};
pub use self::prompt::Heard;
pub(crate) use self::prompt::own_words;
pub use self::sessions::{Forgotten, SessionView};
pub use self::share::{Outgoing, Pulled, SharedCommit};
use crate::engine::real_path;
use crate::versions::Version;
use crate::{Caller, Edit, Engine, Notes, Repo, Result, Scope, shell, text};

const MAX_COMMAND_CHARS: usize = 300;
const MAX_OUTPUT_CHARS: usize = 300;
/// Redaction reads this much of an output's end: far more than is kept, so that no secret is cut in two.
const MAX_REDACTED_BYTES: usize = 64 << 10;

/// One event of one session.
pub struct Session {
    pub(crate) engine: Engine,
    /// Ours, which is short and says nothing of the client's.
    id: String,
    client: &'static str,
    /// One context window: a subagent has its own.
    context: String,
    pub(crate) folder: PathBuf,
}

impl Engine {
    pub fn session(&self, client: &'static str, id: &str, subagent: Option<&str>, folder: &Path) -> Session {
        let id = id_from(xxh3_64(id.as_bytes()));
        let context = subagent.iter().fold(id.clone(), |id, agent| format!("{id}/{agent}"));
        Session { engine: self.clone(), id, client, context, folder: folder.to_owned() }
    }
}

impl Session {
    pub fn id(&self) -> &str {
        &self.id
    }

    /// What cards and other advice are counted against.
    pub fn context(&self) -> &str {
        &self.context
    }

    fn scope(&self) -> Result<Scope> {
        self.engine.scope(&self.folder, None, Caller::Hook)
    }

    /// The file decides the repository, since an agent may work in another worktree or a submodule.
    pub fn repo_of(&self, file: &Path) -> Result<Option<Repo>> {
        match self.engine.open(&self.folder.join(file), Caller::Hook) {
            Err(error) if error.is_no_repository() => Ok(None),
            opened => opened.map(Some),
        }
    }

    /// False if capture is off, or a twin of this hook was first.
    fn keep(&self, notes: &Notes, deed: Deed) -> Result<bool> {
        let repo = notes.repo.ok();
        // A repository that Postil was told to leave alone is not the same as none.
        let is_left_alone = matches!(notes.repo, Err(crate::Error::NotRegistered(_)));
        let record = Record {
            id: 0,
            session: self.id.clone(),
            repository: repo.map(|repo| repo.id().to_owned()),
            worktree: repo.map(Repo::worktree_key).unwrap_or_default(),
            head: repo.and_then(Repo::head_id).map(|head| head.to_string()),
            time: Timestamp::now().as_millisecond(),
            deed,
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

    pub fn read(&self, file: &Path) -> Result<()> {
        let Some((repo, path)) = self.place_of(file)? else { return Ok(()) };
        self.keep(&repo.notes(), Deed::Read(path.to_string())).map(drop)
    }

    /// After an edit. `original` is the text before it, where the client gives that.
    pub fn edited(&self, file: &Path, edit: &Edit, original: Option<&str>) -> Result<()> {
        let Some((repo, path)) = self.place_of(file)? else { return Ok(()) };
        // No commit that is there by now can hold this edit.
        repo.start_following()?;
        let now = String::from_utf8_lossy(&repo.read_bytes(Version::Working, &path)?.unwrap_or_default())
            .into_owned();
        match original.map(str::to_owned).or_else(|| edit.undo(&now)) {
            Some(before) => self.keep_edit(&repo, lines::edit(&path, before.as_bytes(), now.as_bytes())),
            None => self.edited_somehow(&repo, &path, repo.head_id()),
        }
    }

    /// What a file has that neither a commit nor an earlier record accounts for.
    fn edited_somehow(&self, repo: &Repo, path: &RepoPath, base: Option<Oid>) -> Result<()> {
        let before = base
            .map(|base| repo.read_bytes(Version::Tree(repo.reader.header(base)?.tree), path))
            .transpose()?
            .flatten();
        let mut edit = lines::edit(
            path,
            &before.unwrap_or_default(),
            &repo.read_bytes(Version::Working, path)?.unwrap_or_default(),
        );
        let records = repo.journal.records_of_repository(repo.id())?;
        for known in
            records.iter().filter(|record| record.worktree == repo.worktree_key()).filter_map(fate::open_edit)
        {
            if known.path == edit.path {
                edit.added.retain(|line| !known.added.contains(line));
                edit.removed.retain(|line| !known.removed.contains(line));
            }
        }
        self.keep_edit(repo, edit)
    }

    fn keep_edit(&self, repo: &Repo, edit: LineEdit) -> Result<()> {
        if !(edit.added.is_empty() && edit.removed.is_empty()) {
            self.keep(&repo.notes(), Deed::Edit(lines::sampled(edit)))?;
        }
        Ok(())
    }

    /// After a shell command, whose outcome is `None` if it is unknown. At the session's first failing check, what may help.
    pub fn ran(&self, line: &str, passed: Option<bool>, output: &str) -> Result<Option<Hindsight>> {
        let (scope, commands) = (self.scope()?, shell::commands(line));
        let notes = scope.notes();
        self.find_shell_edits(notes.journal, line, &commands)?;
        let checks: Vec<&shell::Simple> = commands.iter().filter(|command| command.is_check()).collect();
        // The exit status is the last command's, or that of the one which broke a chain.
        let is_own_status = |passed: bool| {
            checks.iter().all(|check| !check.is_masked)
                && (passed || commands.last().is_some_and(shell::Simple::is_check))
        };
        let passed = passed.and_then(|passed| match is_own_status(passed) {
            true => Some(passed),
            false if looks_failed(output) => Some(false),
            false => passed.then_some(true),
        });
        let mut hindsight = None;
        if let Some(passed) = passed.filter(|_| !checks.is_empty()) {
            let command = checks
                .iter()
                .map(|check| check.text.trim_end_matches(" 2>&1"))
                .collect::<Vec<_>>()
                .join(" && ");
            let ending = if passed {
                String::new()
            } else {
                notes.impersonal(
                    &output[output.floor_char_boundary(output.len().saturating_sub(MAX_REDACTED_BYTES))..],
                )
            };
            let command = text::line(&notes.impersonal(&command), MAX_COMMAND_CHARS);
            self.keep(
                &notes,
                Deed::Check(CheckRun {
                    command,
                    passed,
                    output: text::tail(ending.trim_end(), MAX_OUTPUT_CHARS).to_owned(),
                }),
            )?;
            if !passed {
                hindsight = self.hindsight(&notes, &ending)?;
            }
        }
        self.settle(notes.journal, true)?;
        Ok(hindsight)
    }

    /// Files that the command looks like writing, and that did change since the session's last event.
    fn find_shell_edits(&self, journal: &Journal, line: &str, commands: &[shell::Simple]) -> Result<()> {
        const CLOCK_SLACK_MILLISECONDS: i64 = 2000;
        const MAX_NAMED_FILES: usize = 200;
        let (last, mut folder) = (journal.last_record(&self.id)?, self.folder.clone());
        for command in commands {
            // The client reports the folder that the command ended in, if it reports a change at all.
            if let ("cd", [next]) = (command.program(), &command.operands(&[])[..]) {
                folder = Some(folder.join(next)).filter(|next| next.is_dir()).unwrap_or(folder);
            }
            let named = line
                .split(|c: char| !(c.is_alphanumeric() || "/._-".contains(c)))
                .filter(|word| command.is_inline_script() && word.contains('.'));
            let typed: std::collections::BTreeSet<&str> =
                command.written_files().into_iter().chain(named.take(MAX_NAMED_FILES)).collect();
            for file in typed.into_iter().map(|file| real_path(&folder.join(file))) {
                let changed = file
                    .metadata()
                    .ok()
                    .filter(std::fs::Metadata::is_file)
                    .and_then(|meta| Timestamp::try_from(meta.modified().ok()?).ok());
                let is_fresh = changed.is_some_and(|time| {
                    last.as_ref()
                        .is_none_or(|last| time.as_millisecond() >= last.time - CLOCK_SLACK_MILLISECONDS)
                });
                if let Some((repo, path)) = (is_fresh || command.program() == "rm")
                    .then(|| self.place_of(&file))
                    .transpose()?
                    .flatten()
                {
                    // The same command may have committed the edit.
                    let earlier = last.as_ref().filter(|last| {
                        last.worktree == repo.worktree_key() && commands.iter().any(shell::Simple::is_commit)
                    });
                    let base = earlier.and_then(|last| Oid::from_hex(last.head.as_ref()?));
                    if base.is_none() {
                        repo.start_following()?;
                    }
                    self.edited_somehow(&repo, &path, base.or(repo.head_id()))?;
                }
            }
        }
        Ok(())
    }

    /// Looks for new commits wherever this session has worked.
    fn settle(&self, journal: &Journal, is_mid_turn: bool) -> Result<()> {
        for worktree in
            journal.worktrees_of(&self.id)?.iter().map(Path::new).filter(|worktree| worktree.exists())
        {
            self.repo_of(worktree)?.map(|repo| repo.settle(is_mid_turn.then_some(&*self.id))).transpose()?;
        }
        Ok(())
    }

    pub fn stopped(&self) -> Result<()> {
        self.settle(&self.engine.journal(Caller::Hook)?, true)
    }

    /// Queues the transcript, if the user has a provider for it. Returns a repository that has some to read.
    pub fn leave_for_model(&self, transcript: Option<&Path>) -> Result<Option<PathBuf>> {
        let crate::Settings { llm, session, .. } = self.engine.hook_settings(None)?;
        let is_wanted = llm.provider != crate::Provider::Agent && llm.after_session && session.capture;
        let Some(repo) = is_wanted.then(|| self.repo_of(Path::new(""))).transpose()?.flatten() else {
            return Ok(None);
        };
        if let Some(path) = transcript.and_then(Path::to_str) {
            repo.journal.queue_transcript(repo.id(), &self.id, path)?;
        }
        Ok((!repo.journal.queued_transcripts(repo.id())?.is_empty()).then(|| repo.root().to_owned()))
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

/// For a check whose exit status went to `tail` or the like.
fn looks_failed(output: &str) -> bool {
    let counts_failures = |line: &str| {
        let words: Vec<&str> = line.split([' ', ',', ';', '.']).collect();
        words.windows(2).any(|pair| {
            pair[0].parse::<u32>().is_ok_and(|count| count > 0)
                && matches!(pair[1], "failed" | "failing" | "failures" | "error" | "errors")
                || (pair[0] == "fail" && pair[1].parse::<u32>().is_ok_and(|count| count > 0))
        })
    };
    output.lines().rev().take(50).any(|line| {
        ["FAIL", "--- FAIL", "error:", "error["].iter().any(|start| line.trim_start().starts_with(start))
            || counts_failures(line)
    })
}
