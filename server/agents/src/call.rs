//! One call of a hook, from its payload to its reply. Whatever fails on the way, guards hold or the user is told.

use std::path::PathBuf;

use postil_engine::{Engine, text};
use serde_json::{Value, json};

use crate::Client;
use crate::clients::{cline, cursor};
use crate::event::{Event, EventKind, Output, Say};
use crate::flow::Flow;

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

pub struct Call {
    client: Client,
    event: Event,
    transcript: Option<PathBuf>,
    /// One that no hook was told of, with its number in the session.
    missed_prompt: Option<(usize, String)>,
    /// The client is about to call our MCP server, which cannot tell for which project.
    announces_call: bool,
}

impl Call {
    /// `None` for an event that we have no use for.
    pub fn read(client: Client, event_name: Option<&str>, payload: &[u8]) -> Result<Option<Self>, String> {
        let raw = payload.strip_prefix("\u{feff}".as_bytes()).unwrap_or(payload);
        let payload: Value =
            serde_json::from_slice(raw).map_err(|error| format!("cannot read the payload: {error}"))?;
        let (client, transcript) =
            (client.sender_of(&payload), payload["transcript_path"].as_str().map(Into::into));
        let mended =
            (cfg!(windows) && client.name == "cursor").then(|| cursor::without_doubled_quotes(raw)).flatten();
        let payload = mended.unwrap_or(payload);
        let missed_prompt = (client.name == "cline").then(|| cline::saved_prompt(&payload)).flatten();
        let announces_call = client.name == "cline" && cline::calls_our_tool(&payload);
        Ok((client.dialect.parse)(&payload, event_name).map(|event| Self {
            client,
            event,
            transcript,
            missed_prompt,
            announces_call,
        }))
    }

    pub fn answer(&self, engine: &Engine) -> Reply {
        let Self { client, event, .. } = self;
        let mut reply = Reply::default();
        // Settings that cannot be read are reported by what needs them.
        let settings = engine.user_settings().unwrap_or_default().hooks;
        if !settings.enabled {
            return Reply { output: (client.dialect.reply)(event, Say::Nothing), ..reply };
        }
        if self.announces_call {
            reply
                .faults
                .extend(engine.data().announce_call(&event.folder).err().map(|error| error.to_string()));
        }
        reply.is_session_start = matches!(event.kind, EventKind::SessionStart { .. });
        let session = engine.session(client.name, &event.session, event.subagent.as_deref(), &event.folder);
        let mut flow = Flow::new(engine, session.clone(), event);
        let denial = flow.denial();
        if let Some((number, prompt)) = self.missed_prompt.as_ref().filter(|_| denial.is_ok()) {
            reply
                .faults
                .extend(flow.hear_late(*number, prompt, settings.advice).err().map(|error| error.explain()));
        }
        let (say, failure) = match denial {
            Ok(Some(denial)) => (Say::Deny(denial), None),
            Ok(None) => match flow.advice(self.transcript.as_deref(), settings.advice, *client) {
                Ok(say) => (say, None),
                Err(error) => (Say::Nothing, Some((error, "guards hold, but advice and capture are off"))),
            },
            Err(error) => match Flow::new(engine, session.without_storage(), event).denial() {
                Ok(denial) => (
                    denial.map_or(Say::Nothing, Say::Deny),
                    Some((error, "guards hold where they were put, but advice and capture are off")),
                ),
                Err(_) => (Say::Nothing, Some((error, UNGUARDED))),
            },
        };
        reply.output = (client.dialect.reply)(event, say);
        reply.jobs =
            flow.jobs.into_iter().filter(|job| settings.advice || !matches!(job, Job::Prepare(_))).collect();
        if let Some((error, effect)) = failure {
            reply.faults.push(error.explain());
            self.tell(engine, &mut reply.output, effect, &error.explain());
        } else if let Some(gap) = flow.gaps.first() {
            self.tell(engine, &mut reply.output, "a guard or a lock may not hold", gap);
        } else if settings.advice
            && (reply.is_session_start || (event.kind == EventKind::Stop && event.name != "SessionEnd"))
            && let Ok(Some(count)) = session.waiting_for_review()
        {
            let line = format!(
                "Postil: {} for your review; run `postil review`.",
                if count == 1 { "1 note waits".into() } else { format!("{count} notes wait") }
            );
            show_to_user(*client, &mut reply.output, line);
        }
        reply
    }

    /// The reply when no answer came.
    pub fn give_up(&self, engine: &Engine, cause: String) -> Reply {
        let mut output = (self.client.dialect.reply)(&self.event, Say::Nothing);
        let is_guarded = matches!(self.event.kind, EventKind::BeforeTool(_));
        self.tell(engine, &mut output, if is_guarded { UNGUARDED } else { "a hook did not finish" }, &cause);
        Reply { output, faults: vec![cause], ..Reply::default() }
    }

    /// The user hears of each effect once in a session. At its end nobody is left to hear.
    fn tell(&self, engine: &Engine, output: &mut Output, effect: &str, cause: &str) {
        if self.event.name != "SessionEnd"
            && engine.data().is_first_time(&format!("{} {effect}", self.event.session))
        {
            add_notice(self.client, output, effect, cause);
        }
    }
}

const UNGUARDED: &str = "a step went ahead without its guards";

/// The reply to a payload that could not be read, and so belongs to no session that we know. It is told once a day.
pub fn give_up_unread(engine: &Engine, client: Client, cause: String) -> Reply {
    let (mut output, day) =
        (Output::default(), std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() / 86_400);
    if engine.data().is_first_time(&format!("{} {day}", client.name)) {
        add_notice(client, &mut output, UNGUARDED, &cause);
    }
    Reply { output, faults: vec![cause], ..Reply::default() }
}

fn add_notice(client: Client, output: &mut Output, effect: &str, cause: &str) {
    let line = format!(
        "Postil: {effect}: {}. `postil doctor` says more.",
        text::line(&postil_engine::redact(cause), 300)
    );
    show_to_user(client, output, line);
}

fn show_to_user(client: Client, output: &mut Output, line: String) {
    match client.dialect.notice_field {
        Some(field) => {
            let mut json = serde_json::from_str(&output.stdout).unwrap_or(json!({}));
            // A denial may be using the field already.
            json[field] = json[field].as_str().map_or(line.clone(), |said| format!("{said}\n{line}")).into();
            output.stdout = json.to_string();
        }
        None => output.stderr += &format!("\n{line}\n"),
    }
}
