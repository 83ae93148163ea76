//! What happens at each event, whichever client sent it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use postil_engine::{Edit, Engine, Finding, Limits, PlannedEdit, Repo, Result, Session, text};

use crate::event::{Event, EventKind, Outcome, Output, Say, Tool};
use crate::{Client, advice, card};

/// Past this, a card goes out with what has been found so far.
const CARD_BUDGET: Duration = Duration::from_millis(400);
/// Of one patch.
const MAX_CARDS: usize = 3;

#[derive(Debug)]
pub enum Job {
    /// A repository whose index is behind.
    Sync(PathBuf),
    /// A repository with transcripts for a model.
    Ingest(PathBuf),
    /// A file with a long history, which is being edited.
    Prepare(PathBuf),
}

#[derive(Debug, Default)]
pub struct Reply {
    pub output: Output,
    /// A hook does nothing slow itself; the caller may start processes that do.
    pub jobs: Vec<Job>,
    pub is_session_start: bool,
    /// For the log.
    pub faults: Vec<String>,
}

pub fn handle(engine: &Engine, client: Client, event_name: Option<&str>, payload: &[u8]) -> Reply {
    let mut reply = Reply::default();
    let payload = match serde_json::from_slice(payload.strip_prefix("\u{feff}".as_bytes()).unwrap_or(payload))
    {
        Ok(payload) => payload,
        Err(error) => return Reply { faults: vec![format!("cannot read the payload: {error}")], ..reply },
    };
    let client = client.sender_of(&payload);
    let Some(event) = (client.dialect.parse)(&payload, event_name) else { return reply };
    // Settings that cannot be read are reported by what needs them.
    let settings = engine.user_settings().unwrap_or_default().hooks;
    if !settings.enabled {
        return Reply { output: (client.dialect.reply)(&event, Say::Nothing), ..reply };
    }
    reply.is_session_start = matches!(event.kind, EventKind::SessionStart { .. });
    let session = engine.session(client.name, &event.session, event.subagent.as_deref(), &event.folder);
    if reply.is_session_start || event.kind == EventKind::Stop {
        let transcript =
            payload["transcript_path"].as_str().filter(|_| !reply.is_session_start).map(Path::new);
        // Each turn queues it, as a session may never be seen to end; the next one's start then reads it.
        let is_due = reply.is_session_start || event.name == "SessionEnd";
        match session.leave_for_model(transcript) {
            Ok(root) => reply.jobs.extend(root.filter(|_| is_due).map(Job::Ingest)),
            Err(error) => reply.faults.push(error.explain()),
        }
    }
    let mut flow = Flow { engine, session, event: &event, jobs: &mut reply.jobs };
    let said = flow.respond().and_then(|say| match say {
        Say::Advice(_) if !settings.advice => Ok(Say::Nothing),
        say => flow.deliver(say, client),
    });
    reply.output = (client.dialect.reply)(
        &event,
        said.unwrap_or_else(|error| {
            reply.faults.push(error.explain());
            Say::Nothing
        }),
    );
    reply.jobs.retain(|job| settings.advice || !matches!(job, Job::Prepare(_)));
    reply
}

struct Flow<'a> {
    engine: &'a Engine,
    session: Session,
    event: &'a Event,
    jobs: &'a mut Vec<Job>,
}

fn advise(parts: impl IntoIterator<Item = String>) -> Say {
    let parts: Vec<String> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    if parts.is_empty() { Say::Nothing } else { Say::Advice(parts.join("\n\n")) }
}

impl Flow<'_> {
    fn respond(&mut self) -> Result<Say> {
        match &self.event.kind {
            EventKind::SessionStart { has_forgotten } => self.start(*has_forgotten),
            EventKind::Prompt(prompt) if self.event.subagent.is_none() => {
                Ok(advise([advice::heard(&self.session.prompted(prompt)?)]))
            }
            EventKind::BeforeTool(Tool::Edit(edits)) => self.before_edits(edits),
            EventKind::BeforeTool(Tool::Shell(line)) => self.before_command(line),
            EventKind::AfterTool(tool, outcome) => self.after(tool, outcome),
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
        Ok(match say {
            Say::Advice(text) if !takes_advice(&self.event.kind) => {
                self.session.hold(&text).map(|()| Say::Nothing)?
            }
            Say::Advice(text) if ever_holds => advise(self.session.release()?.into_iter().chain([text])),
            Say::Nothing if ever_holds && takes_advice(&self.event.kind) => advise(self.session.release()?),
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

    fn start(&mut self, has_forgotten: bool) -> Result<Say> {
        let repo = self.ask_for_sync()?;

        let (welcome, own) =
            (self.session.started(repo.as_ref(), has_forgotten)?, self.engine.session_texts()?);
        Ok(match advise(welcome.iter().map(advice::welcome).chain(own.iter().map(advice::user_text))) {
            Say::Advice(text) if !self.session.claim(&text)? => Say::Nothing,
            other => other,
        })
    }

    fn before_edits(&mut self, edits: &[(PathBuf, Edit)]) -> Result<Say> {
        let (mut places, mut findings) = (Vec::new(), Vec::new());
        for (file, edit) in edits {
            if let Some(lock) = self.session.lock_on_file(file)? {
                return Ok(Say::Deny(advice::locked(&lock)));
            }
            let Some(repo) = self.session.repo_within(file, Limits::within(CARD_BUDGET))? else { continue };
            let file = self.event.folder.join(file);
            let planned = PlannedEdit::new(repo, &file, edit)?;
            findings.extend(planned.guard_findings()?);
            places.push((planned, file));
        }
        // Guards come first and alone, so that nothing slow or broken in the rest can lose a denial.
        if findings.iter().any(|finding| finding.blocking) {
            return Ok(Say::Deny(advice::denial(&findings)));
        }
        let mut cards = Vec::new();
        for (planned, file) in places.iter().take(MAX_CARDS) {
            findings.extend(planned.warnings(self.session.id())?);
            cards.push(self.card(planned, file)?);
        }
        Ok(advise([self.untold(&findings, "")?].into_iter().chain(cards)))
    }

    fn before_command(&self, line: &str) -> Result<Say> {
        if let Some(lock) = self.session.lock_on_command(line)? {
            return Ok(Say::Deny(advice::locked(&lock)));
        }
        let Some(repo) = self
            .session
            .commit_folder(line)
            .map(|folder| self.session.repo_of(&folder))
            .transpose()?
            .flatten()
        else {
            return Ok(Say::Nothing);
        };
        // The same line usually stages what it commits. A guard that an edit by shell slipped past is told here too.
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

    fn card(&mut self, planned: &PlannedEdit, file: &Path) -> Result<String> {
        let card = planned.card(self.session.context())?;
        if card.wants_preparing {
            self.jobs.push(Job::Prepare(file.to_owned()));
        }
        let (text, notes) = card::render(&card);
        let is_sent = card.is_worth_showing() && planned.claim_card(self.session.context(), &card, &notes)?;
        Ok(if is_sent { text } else { String::new() })
    }

    fn after(&mut self, tool: &Tool, outcome: &Outcome) -> Result<Say> {
        match tool {
            Tool::Shell(line) => {
                return Ok(advise(
                    self.session.ran(line, outcome.passed, &outcome.output)?.as_ref().map(advice::failure),
                ));
            }
            _ if outcome.passed == Some(false) => {}
            Tool::Edit(edits) => edits
                .iter()
                .try_for_each(|(file, edit)| self.session.edited(file, edit, outcome.original.as_deref()))?,
            Tool::Read(file) => {
                self.session.read(file)?;
                let file = self.event.folder.join(file);
                if let Some(repo) = self.session.repo_of(&file)?
                    && repo.expect_edit(&file)?
                {
                    self.jobs.push(Job::Prepare(file));
                }
            }
            Tool::Other => {}
        }
        Ok(Say::Nothing)
    }
}
