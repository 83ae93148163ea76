//! Versions of Postil itself.

use postil_memory::redact;

use crate::base::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release([u64; 3]);

impl Release {
    pub const OURS: &str = env!("CARGO_PKG_VERSION");

    /// `1.2.3` or `v1.2.3`. A pre-release is none.
    pub fn parse(text: &str) -> Option<Self> {
        let numbers = text.strip_prefix('v').unwrap_or(text).split('.').map(|number| number.parse().ok());
        numbers.collect::<Option<Vec<u64>>>()?.try_into().ok().map(Self)
    }

    /// The highest release tag of a git repository.
    pub fn newest_at(source: &str) -> Result<(Self, String)> {
        let releases =
            postil_git::remote_tags(source)?.into_iter().filter_map(|tag| Some((Self::parse(&tag)?, tag)));
        releases
            .max()
            .ok_or_else(|| Error::request(format!("{} has no release tag such as v1.2.3", redact(source))))
    }
}

impl std::fmt::Display for Release {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}.{}.{}", self.0[0], self.0[1], self.0[2])
    }
}
