//! Every setting and its default.

mod edit;
mod load;

use serde::{Deserialize, Serialize};

pub use self::edit::Setting;
pub use self::load::SettingsSources;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default)]
pub struct Settings {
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
}

#[derive(Clone, Debug, Deserialize, Serialize)]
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
    pub embedded_commits: u32,
    pub timeout_seconds: u32,
    pub daily_calls: u32,
    /// How much material goes into one call.
    pub chunk_chars: u32,
    /// Whether a session's transcript is read when it ends.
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

impl Default for Llm {
    fn default() -> Self {
        Self {
            provider: Provider::Agent,
            base_url: String::new(),
            model: String::new(),
            embedding_model: String::new(),
            embedding_base_url: String::new(),
            embedded_commits: 2000,
            timeout_seconds: 120,
            daily_calls: 300,
            chunk_chars: 8000,
            after_session: true,
        }
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default)]
pub struct Hooks {
    pub enabled: bool,
    /// Without it, hooks only capture and deny.
    pub advice: bool,
    /// Whether a newer version rewrites the hooks and skills that an older one installed.
    pub refresh: bool,
}

impl Default for Hooks {
    fn default() -> Self {
        Self { enabled: true, advice: true, refresh: true }
    }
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

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default)]
pub struct Wrapup {
    /// For a shell. Empty to go by the project's manifests.
    pub test_command: String,
    pub timeout_seconds: u32,
}

impl Default for Wrapup {
    fn default() -> Self {
        Self { test_command: String::new(), timeout_seconds: 300 }
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default)]
pub struct History {
    /// A commit that changes more files than this says nothing of which belong together.
    pub bulk_commit_files: u32,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Review {
    pub agent_notes: Reviewed,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default)]
pub struct CodeSettings {
    pub max_file_kb: u32,
    /// Code that is mostly in longer lines is taken as minified.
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

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default)]
pub struct NoteSettings {
    pub half_life_days: u32,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default)]
pub struct SessionSettings {
    pub capture: bool,
    /// For the notes given at a prompt.
    pub prompt_tokens: u32,
    /// This and the rest are given at a session's start.
    pub recent_commits: u32,
    pub brief: bool,
    pub persona: bool,
    pub profile: bool,
    pub tasks: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            auto_add: true,
            history: History::default(),
            code: CodeSettings::default(),
            identity: Identity::default(),
            review: Review::default(),
            notes: NoteSettings::default(),
            session: SessionSettings::default(),
            locks: Locks::default(),
            wrapup: Wrapup::default(),
            hooks: Hooks::default(),
            update: Update::default(),
            llm: Llm::default(),
        }
    }
}

impl Default for SessionSettings {
    fn default() -> Self {
        Self {
            capture: true,
            prompt_tokens: 300,
            recent_commits: 0,
            brief: false,
            persona: false,
            profile: false,
            tasks: false,
        }
    }
}

impl Default for History {
    fn default() -> Self {
        Self { bulk_commit_files: 30 }
    }
}

impl Default for CodeSettings {
    fn default() -> Self {
        Self { max_file_kb: 512, max_line_length: 500, exclude: Vec::new() }
    }
}

impl Default for NoteSettings {
    fn default() -> Self {
        Self { half_life_days: 90 }
    }
}
