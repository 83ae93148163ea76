//! The optional models. Every call passes the gate here, and `embeddings` lets search find things in other words.

mod embeddings;

pub use self::embeddings::Embedded;
pub(crate) use self::embeddings::{Near, embed_all, fused, near_texts};
use crate::base::{Error, Model, ModelError, Provider, Result};
use crate::notes::Notes;

pub(crate) fn connect_model(notes: &Notes) -> Result<Box<dyn Model>> {
    let llm = &notes.settings.llm;
    if llm.provider == Provider::Agent && llm.embedding_base_url.is_empty() {
        return Err(Error::with_hint(
            "no model provider is set",
            "see `postil config list` for llm.provider",
        ));
    }
    (notes.engine.options().connect)(llm)
}

/// Each `kind` has a cap of its own, so that searches cannot use up what ingesting needs.
pub(crate) fn metered<T>(
    notes: &Notes,
    kind: &str,
    call: impl FnOnce() -> std::result::Result<T, ModelError>,
) -> Result<T> {
    let cap = notes.settings.llm.daily_calls;
    if !notes.journal.claim_model_call(kind, cap)? {
        return Err(ModelError::Unavailable(format!(
            "today's {cap} {kind} calls are used up (llm.daily_calls)"
        ))
        .into());
    }
    Ok(call()?)
}
