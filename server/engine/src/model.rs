//! What the engine asks of a model, and the one gate that every call passes.

use std::time::Duration;

use serde_json::Value;

use crate::settings::Provider;
use crate::{Caller, Error, Notes, Result};

pub struct Question<'a> {
    pub instruction: &'a str,
    pub text: &'a str,
    /// Its media type and bytes.
    pub image: Option<(&'static str, &'a [u8])>,
    /// Of the JSON that is wanted back.
    pub schema: Option<&'a Value>,
}

#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    /// Other calls would fail too.
    #[error("{0}")]
    Unavailable(String),
    /// It is this call that went wrong.
    #[error("{0}")]
    BadReply(String),
}

pub trait Model {
    fn answer(&self, question: &Question) -> std::result::Result<String, ModelError>;
    /// `hurry` is a time limit for a single attempt, when someone is waiting.
    fn embed(
        &self,
        texts: &[String],
        hurry: Option<Duration>,
    ) -> std::result::Result<Vec<Vec<f32>>, ModelError>;
}

impl Notes<'_> {
    pub(crate) fn connect(&self) -> Result<Box<dyn Model>> {
        let llm = &self.settings.llm;
        if self.caller == Caller::Hook
            || (llm.provider == Provider::Agent && llm.embedding_base_url.is_empty())
        {
            return Err(Error::with_hint(
                "no model provider is set",
                "see `postil config list` for llm.provider",
            ));
        }
        (self.engine.options().connect)(llm)
    }

    /// Each `kind` has a cap of its own, so that searches cannot use up what learning needs.
    pub(crate) fn metered<T>(
        &self,
        kind: &str,
        call: impl FnOnce() -> std::result::Result<T, ModelError>,
    ) -> Result<T> {
        let cap = self.settings.llm.daily_calls;
        if !self.journal.claim_model_call(kind, cap)? {
            return Err(ModelError::Unavailable(format!(
                "today's {cap} {kind} calls are used up (llm.daily_calls)"
            ))
            .into());
        }
        Ok(call()?)
    }

    /// Text as it may leave: redacted, and without this machine's paths.
    pub(crate) fn impersonal(&self, text: &str) -> String {
        let root = self.repo.iter().map(|repo| (repo.root(), ""));
        let places = root.chain(self.engine.user_home().map(|home| (home, "~/")));
        places.fold(crate::redact(text), |text, (folder, short)| {
            text.replace(&format!("{}/", folder.display()), short)
        })
    }
}
