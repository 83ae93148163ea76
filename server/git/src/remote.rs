//! Where a remote really is, behind `url.insteadOf` and the aliases in a user's SSH settings.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};

use crate::Repository;

impl Repository {
    /// The URLs of the remote where pull requests are most likely merged: as written, and as git rewrites it.
    /// They may hold credentials.
    pub fn remote_urls(&self) -> &[String] {
        &self.remote_urls
    }
}

pub(crate) fn remote_urls(local: &gix::Repository) -> Vec<String> {
    let (config, names) = (local.config_snapshot(), local.remote_names());
    let mut names =
        ["upstream", "origin"].map(String::from).into_iter().chain(names.iter().map(ToString::to_string));
    let written =
        |name: String| Some((config.string(format!("remote.{name}.url").as_str())?.to_string(), name));
    let Some((written, name)) = names.find_map(written) else { return Vec::new() };
    let remote = local.find_remote(name.as_str()).ok();
    let used = remote.as_ref().and_then(|remote| remote.url(gix::remote::Direction::Fetch));
    let used = used.map(|url| url.to_bstring().to_string()).filter(|used| *used != written);
    [written].into_iter().chain(used).collect()
}

/// The host that `ssh` would connect to. It only reads its settings, and is asked once for each name.
pub fn ssh_host(name: &str, home: Option<&Path>) -> String {
    static KNOWN: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());
    let ask = || {
        #[expect(clippy::disallowed_methods, reason = "`output` takes the other two streams")]
        let mut ssh = Command::new("ssh");
        // On its own it goes by the password file, where git's users expect HOME to count.
        if let Some(settings) = home.map(|home| home.join(".ssh/config")).filter(|file| file.is_file()) {
            ssh.arg("-F").arg(settings);
        }
        let output = ssh
            .args(["-G", "-o", "CanonicalizeHostname=no", "--", name])
            .stdin(Stdio::null())
            .output()
            .ok()?;
        String::from_utf8_lossy(&output.stdout)
            .lines()
            .find_map(|line| Some(line.strip_prefix("hostname ")?.to_owned()))
    };
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    known.entry(name.to_owned()).or_insert_with(|| ask().unwrap_or(name.to_owned())).clone()
}
