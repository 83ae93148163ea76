//! What happens at each event, whichever client sent it.

use crate::call::Job;
use std::path::{Path, PathBuf};
use std::time::Duration;

use postil_engine::{Edit, Engine, Finding, Limits, PlannedEdit, Repo, Result, Session, Verdict, text};

use crate::event::{Event, EventKind, Outcome, Say, Start, Tool};
use crate::{Client, advice, card};

/// Past this, a card goes out with what has been found so far.
const CARD_BUDGET: Duration = Duration::from_millis(400);
/// For the guards of a shell command, where asking git what has changed takes a part of it.
const COMMAND_BUDGET: Duration = Duration::from_millis(1200);
/// Of one patch.
const MAX_CARDS: usize = 3;

pub(crate) struct Flow<'a> {
    engine: &'a Engine,
    session: Session,
    event: &'a Event,
    pub jobs: Vec<Job>,
    /// Where a guard may have failed to hold.
    pub gaps: Vec<String>,
    /// The edits that [`Self::denial`] has read, and the warnings that guards gave on the way.
    planned: Vec<(PlannedEdit, PathBuf)>,
    findings: Vec<Finding>,
}

fn advise(parts: impl IntoIterator<Item = String>) -> Say {
    let parts: Vec<String> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    if parts.is_empty() { Say::Nothing } else { Say::Advice(parts.join("\n\n")) }
}

impl<'a> Flow<'a> {
    pub(crate) fn new(engine: &'a Engine, session: Session, event: &'a Event) -> Self {
        let (jobs, gaps, planned, findings) = Default::default();
        Self { engine, session, event, jobs, gaps, planned, findings }
    }

    /// Locks and guards come first and alone, so that nothing slow or broken in the rest can lose a denial.
    pub(crate) fn denial(&mut self) -> Result<Option<String>> {
        let mut verdict = Verdict::default();
        let step = match &self.event.kind {
            EventKind::BeforeTool(Tool::Edit(edits)) => {
                for (file, edit) in edits {
                    if let Some(lock) = self.session.lock_on_file(file)? {
                        return Ok(Some(advice::locked(&lock)));
                    }
                    let Some(repo) = self.session.repo_within(file, Limits::within(CARD_BUDGET))? else {
                        continue;
                    };
                    let file = self.event.folder.join(file);
                    let planned = PlannedEdit::new(repo, &file, edit)?;
                    verdict.add(planned.verdict()?);
                    self.planned.push((planned, file));
                }
                "edit"
            }
            EventKind::BeforeTool(Tool::Shell(line)) => {
                if let Some(lock) = self.session.lock_on_command(line)? {
                    return Ok(Some(advice::locked(&lock)));
                }
                verdict = self.session.judge_command(line, Limits::within(COMMAND_BUDGET))?;
                "command"
            }
            _ => return Ok(None),
        };
        (self.findings, self.gaps) = (verdict.findings, verdict.gaps);
        Ok(self.findings.iter().any(|finding| finding.blocking).then(|| advice::denial(step, &self.findings)))
    }

    /// All else that an event calls for. What it records is recorded even if advice is not wanted.
    pub(crate) fn advice(
        &mut self,
        transcript: Option<&Path>,
        is_wanted: bool,
        client: Client,
    ) -> Result<Say> {
        let is_start = matches!(self.event.kind, EventKind::SessionStart { .. });
        if is_start || self.event.kind == EventKind::Stop {
            // Each turn queues it, as a session may never be seen to end; the next one's start then reads it.
            let root = self.session.leave_for_model(transcript.filter(|_| !is_start))?;
            self.jobs.extend(root.filter(|_| is_start || self.event.name == "SessionEnd").map(Job::Ingest));
        }
        match self.respond(client)? {
            Say::Advice(_) if !is_wanted => Ok(Say::Nothing),
            say => self.deliver(say, client),
        }
    }

    /// For a prompt that is found when a tool is already on its way. The answer to it waits.
    pub(crate) fn hear_late(&self, number: usize, prompt: &str, wants_advice: bool) -> Result<()> {
        if self.session.claim(&format!("prompt {number} {prompt}"))? {
            let heard = advice::heard(&self.session.prompted(prompt)?);
            if wants_advice && !heard.is_empty() {
                self.session.hold(&heard)?;
            }
        }
        Ok(())
    }

    fn respond(&mut self, client: Client) -> Result<Say> {
        match &self.event.kind {
            EventKind::SessionStart(start) => self.start(*start),
            EventKind::Prompt(prompt) if self.event.subagent.is_none() => {
                Ok(advise([advice::heard(&self.session.prompted(prompt)?)]))
            }
            EventKind::BeforeTool(Tool::Edit(_)) => self.before_edits(),
            EventKind::BeforeTool(Tool::Shell(line)) => self.before_command(line),
            EventKind::AfterTool(tool, outcome) => self.after(tool, outcome, client),
            EventKind::Stop => {
                self.session.stopped()?;
                self.ask_for_sync().map(|_| Say::Nothing)
            }
            _ => Ok(Say::Nothing),
        }
    }

    fn deliver(&self, say: Say, client: Client) -> Result<Say> {
        let takes_advice = client.dialect.takes_advice;
        let ever_holds = !takes_advice(&EventKind::BeforeTool(Tool::Other));
        // Cursor sends this one besides its usual event, and reads no answer to it.
        let is_heard = takes_advice(&self.event.kind) && self.event.name != "afterFileEdit";
        Ok(match say {
            Say::Advice(text) if !is_heard => self.session.hold(&text).map(|()| Say::Nothing)?,
            Say::Advice(text) if ever_holds => advise(self.session.release()?.into_iter().chain([text])),
            Say::Nothing if ever_holds && is_heard => advise(self.session.release()?),
            other => other,
        })
    }

    fn ask_for_sync(&mut self) -> Result<Option<Repo>> {
        let repo = self.session.repo_within(Path::new(""), Limits::within(CARD_BUDGET))?;
        let behind =
            repo.as_ref().filter(|repo| repo.head_id().is_some() && !repo.is_up_to_date().unwrap_or(false));
        self.jobs.extend(behind.map(|repo| Job::Sync(repo.root().to_owned())));
        Ok(repo)
    }

    fn start(&mut self, start: Start) -> Result<Say> {
        let repo = self.ask_for_sync()?;
        let (welcome, own) =
            (self.session.started(repo.as_ref(), start != Start::Plain)?, self.engine.session_texts()?);
        let recap = (start == Start::Compacted).then(|| self.session.recap(repo.as_ref())).transpose()?;
        let parts = welcome.iter().map(advice::welcome).chain(recap.iter().map(advice::recap));
        Ok(match advise(parts.chain(own.iter().map(advice::user_text))) {
            Say::Advice(text) if !self.session.claim(&text)? => Say::Nothing,
            other => other,
        })
    }

    fn before_edits(&mut self) -> Result<Say> {
        let (mut findings, mut cards) = (std::mem::take(&mut self.findings), Vec::new());
        for (planned, file) in std::mem::take(&mut self.planned).iter().take(MAX_CARDS) {
            findings.extend(planned.warnings(self.session.id())?);
            cards.push(self.card(planned, file, &findings)?);
        }
        Ok(advise([self.untold(&findings, "")?].into_iter().chain(cards)))
    }

    fn before_command(&self, line: &str) -> Result<Say> {
        self.session.mark_command(line)?;
        let Some(repo) = self
            .session
            .commit_folder(line)
            .map(|folder| self.session.repo_of(&folder))
            .transpose()?
            .flatten()
        else {
            return Ok(Say::Nothing);
        };
        // Also of what is not staged, which may be what the commit lacks.
        let checked = repo.check_before_commit()?;
        Ok(advise([self.untold(&checked.findings, &text::some(&checked.files, usize::MAX))?]))
    }

    /// The findings that this context has not been told in this situation.
    fn untold(&self, findings: &[Finding], situation: &str) -> Result<String> {
        let mut new = Vec::new();
        for finding in findings {
            if self.session.claim(&format!("{situation} {} {}", finding.path, finding.message))? {
                new.push(finding);
            }
        }
        Ok(advice::findings(&new))
    }

    fn card(&mut self, planned: &PlannedEdit, file: &Path, findings: &[Finding]) -> Result<String> {
        let card = planned.card(&self.session, findings)?;
        if card.wants_preparing {
            self.jobs.push(Job::Prepare(file.to_owned()));
        }
        let (text, shown) = card::render(&card);
        Ok(if planned.claim(self.session.context(), &shown)? { text } else { String::new() })
    }

    fn judge_after(&mut self, line: &str, files: &[PathBuf]) -> Result<String> {
        let verdict = self.session.judge_after(line, files, Limits::within(COMMAND_BUDGET))?;
        self.gaps.extend(verdict.gaps);
        let told = self.untold(&verdict.findings, "written")?;
        let is_forbidden = !told.is_empty() && verdict.findings.iter().any(|finding| finding.blocking);
        Ok(if is_forbidden { format!("{told}\n{}", advice::TAKE_IT_BACK) } else { told })
    }

    fn after(&mut self, tool: &Tool, outcome: &Outcome, client: Client) -> Result<Say> {
        let mut parts = Vec::new();
        match tool {
            Tool::Shell(line) => {
                let failure = self.session.ran(line, outcome.passed, &outcome.output)?;
                parts.push(self.judge_after(line, &[])?);
                parts.extend(failure.as_ref().map(advice::failure));
                for file in self.session.files_read_by(line) {
                    parts.push(self.after_reading(file)?);
                }
                parts.extend(self.session.stepped()?.map(advice::nudge));
            }
            _ if outcome.passed == Some(false) => {}
            Tool::Edit(edits) => {
                edits.iter().try_for_each(|(file, edit)| {
                    self.session.edited(file, edit, outcome.original.as_deref())
                })?;
                let unseen = edits
                    .iter()
                    .filter(|(_, edit)| *edit == Edit::Unknown || client.dialect.sample_edit.is_none());
                let unseen: Vec<PathBuf> = unseen.map(|(file, _)| file.clone()).collect();
                if !unseen.is_empty() {
                    parts.push(self.judge_after("", &unseen)?);
                }
                parts.extend(self.session.stepped()?.map(advice::nudge));
            }
            Tool::Read(file) => {
                self.session.read(file)?;
                parts.push(self.after_reading(self.event.folder.join(file))?);
            }
            Tool::Other => {}
        }
        Ok(advise(parts))
    }

    fn after_reading(&mut self, file: PathBuf) -> Result<String> {
        let Some(repo) = self.session.repo_within(&file, Limits::within(CARD_BUDGET))? else {
            return Ok(String::new());
        };
        let found = self.session.advise_on_file(&repo, &file)?;
        if repo.expect_edit(&file)? {
            self.jobs.push(Job::Prepare(file));
        }
        Ok(advice::file(&found))
    }
}
