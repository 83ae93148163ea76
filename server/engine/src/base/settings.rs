//! Every setting and its default.

mod edit;
mod load;

use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

pub use self::edit::Setting;
pub use self::load::SettingsSources;

#[derive(Clone, Debug, Deserialize, Serialize, SmartDefault)]
#[serde(default)]
pub struct Settings {
    #[default = true]
    pub auto_add: bool,
    pub history: History,
    pub code: CodeSettings,
    pub identity: Identity,
    pub review: Review,
    pub notes: NoteSettings,
    pub session: SessionSettings,
    pub locks: Locks,
    pub wrapup: Wrapup,
    pub hooks: Hooks,
    pub update: Update,
    pub llm: Llm,
    pub forge: ForgeSettings,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ForgeSettings {
    /// Whether a background sync also fetches, where `forge fetch` has been run.
    pub auto_fetch: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize, SmartDefault)]
#[serde(default)]
pub struct Llm {
    pub provider: Provider,
    /// Empty for the provider's own.
    pub base_url: String,
    pub model: String,
    /// Empty to search by keywords alone.
    pub embedding_model: String,
    /// For an OpenAI-compatible server of its own. Empty to use the provider.
    pub embedding_base_url: String,
    /// How many of the latest commits are embedded.
    #[default = 2000]
    pub embedded_commits: u32,
    #[default = 120]
    pub timeout_seconds: u32,
    #[default = 300]
    pub daily_calls: u32,
    /// How much material goes into one call.
    #[default = 8000]
    pub chunk_chars: u32,
    /// Whether a session's transcript is read when it ends.
    #[default = true]
    pub after_session: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    /// The agent that is attached anyway. We call nothing.
    #[default]
    Agent,
    Ollama,
    #[serde(rename = "openai-compatible", alias = "llama.cpp", alias = "local")]
    Compatible,
    OpenAi,
    Anthropic,
    Gemini,
}

#[derive(Clone, Debug, Deserialize, Serialize, SmartDefault)]
#[serde(default)]
pub struct Hooks {
    #[default = true]
    pub enabled: bool,
    /// Without it, hooks only capture and deny.
    #[default = true]
    pub advice: bool,
    /// Whether a newer version rewrites the hooks and skills that an older one installed.
    #[default = true]
    pub refresh: bool,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Update {
    /// The git repository whose tags are Postil's releases.
    pub source: String,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Locks {
    /// Patterns as in `.gitignore`, or absolute paths, that agents may not edit.
    pub paths: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize, SmartDefault)]
#[serde(default)]
pub struct Wrapup {
    /// For a shell. Empty to go by the project's manifests.
    pub test_command: String,
    #[default = 300]
    pub timeout_seconds: u32,
}

#[derive(Clone, Debug, Deserialize, Serialize, SmartDefault)]
#[serde(default)]
pub struct History {
    /// A commit that changes more files than this says nothing of which belong together.
    #[default = 30]
    pub bulk_commit_files: u32,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Review {
    pub agent_notes: Reviewed,
}

#[derive(Clone, Debug, Deserialize, Serialize, SmartDefault)]
#[serde(default)]
pub struct CodeSettings {
    #[default = 512]
    pub max_file_kb: u32,
    /// Code that is mostly in longer lines is taken as minified.
    #[default = 500]
    pub max_line_length: u32,
    /// Patterns as in `.gitignore`.
    pub exclude: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Identity {
    /// The user's addresses besides git's, for `--author me`.
    pub emails: Vec<String>,
}

/// Which of an agent's notes wait for a person.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Reviewed {
    /// Lessons, invariants and guards.
    #[default]
    Rules,
    All,
    None,
}

#[derive(Clone, Debug, Deserialize, Serialize, SmartDefault)]
#[serde(default)]
pub struct NoteSettings {
    #[default = 90]
    pub half_life_days: u32,
}

#[derive(Clone, Debug, Deserialize, Serialize, SmartDefault)]
#[serde(default)]
pub struct SessionSettings {
    #[default = true]
    pub capture: bool,
    /// For the notes given at a prompt.
    #[default = 300]
    pub prompt_tokens: u32,
    /// For the constraints on the whole repository. They and the rest are given at a session's start.
    #[default = 300]
    pub constraint_tokens: u32,
    pub recent_commits: u32,
    pub brief: bool,
    pub persona: bool,
    pub profile: bool,
    pub tasks: bool,
}
