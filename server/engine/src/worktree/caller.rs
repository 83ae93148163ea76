//! Who is asking, and all that follows from it.

use std::time::Duration;

use postil_git::Fetch;

/// Who is asking, which decides what they see, how long they wait and whose name a note bears.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    Person,
    Agent,
    /// An agent's hook: it sees what the agent sees, but cannot wait.
    Hook,
}

/// How a request behaves where a hook must differ from everyone else.
pub(crate) struct Policy {
    /// How long it waits for another writer of the journal.
    pub journal_timeout: Duration,
    pub index_timeout: Duration,
    /// Whether it waits for another process's lock, and tidies the journal's log on closing it.
    pub has_time: bool,
    /// Whether a partial clone may fetch what it lacks.
    pub fetch: Fetch,
    /// Whether somebody reads its errors and chose to make it. Otherwise a repository's broken settings are
    /// passed over, so that they cannot switch off guards and locks, and a removed repository stays removed.
    pub is_attended: bool,
}

impl Caller {
    pub(crate) fn policy(self) -> Policy {
        match self {
            Self::Person | Self::Agent => Policy {
                journal_timeout: Duration::from_secs(15),
                index_timeout: Duration::from_secs(15),
                has_time: true,
                fetch: Fetch::IfPromised,
                is_attended: true,
            },
            Self::Hook => Policy {
                journal_timeout: Duration::from_millis(300),
                index_timeout: Duration::from_millis(200),
                has_time: false,
                fetch: Fetch::Never,
                is_attended: false,
            },
        }
    }
}
