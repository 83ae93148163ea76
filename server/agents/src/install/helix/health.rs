//! What the installed Helix says of its languages. Its defaults are in its binary, and only `--health` tells them.

use std::path::PathBuf;
use std::process::{Command, Stdio};

/// Helix starts anew for each language, and mostly waits for files.
const THREADS: usize = 8;

pub(super) struct Helix {
    pub program: PathBuf,
    /// Outside any project, whose own `.helix` would be merged in.
    pub folder: PathBuf,
}

impl Helix {
    /// Its table cuts long names short, but for a name that it lacks it suggests all with that first letter.
    pub(super) fn languages(&self) -> Vec<String> {
        let guesses: Vec<String> = ('a'..='z').map(|letter| format!("{letter}?")).collect();
        self.ask_all(&guesses).iter().flat_map(|answer| suggested(answer)).collect()
    }

    /// For each language, its servers in their order. `None` where Helix does not name them.
    pub(super) fn servers(&self, languages: &[String]) -> Vec<Option<Vec<String>>> {
        self.ask_all(languages).iter().map(|answer| configured(answer)).collect()
    }

    fn ask_all(&self, names: &[String]) -> Vec<String> {
        let ask = |name: &String| {
            #[expect(clippy::disallowed_methods, reason = "`output` takes the other two streams")]
            let mut command = Command::new(&self.program);
            let output =
                command.args(["--health", name]).current_dir(&self.folder).stdin(Stdio::null()).output();
            output.map(|output| without_colours(&String::from_utf8_lossy(&output.stdout))).unwrap_or_default()
        };
        std::thread::scope(|scope| {
            let shares = names.chunks(names.len().div_ceil(THREADS).max(1));
            let threads: Vec<_> =
                shares.map(|share| scope.spawn(move || share.iter().map(ask).collect::<Vec<_>>())).collect();
            let joined = threads.into_iter().map(|thread| thread.join());
            joined
                .flat_map(|answers| answers.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        })
    }
}

/// Helix prints them even into a pipe.
fn without_colours(text: &str) -> String {
    let mut pieces = text.split('\u{1b}');
    let first = pieces.next().unwrap_or_default().to_owned();
    first + &pieces.filter_map(|piece| Some(piece.split_once('m')?.1)).collect::<String>()
}

fn suggested(answer: &str) -> Vec<String> {
    let listed = answer.split_once("one of these:").map_or("", |(_, rest)| rest);
    listed.split([',', ' ', '?', '\r', '\n']).filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

fn configured(answer: &str) -> Option<Vec<String>> {
    let (_, rest) = answer.split_once("Configured language servers:")?;
    let rows = rest.lines().skip(1).map_while(|row| row.trim_start().strip_prefix(['✓', '✘']));
    rows.map(|row| Some(row.split_once(": ")?.0.trim().to_owned())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_helix_that_names_programs_and_not_servers_is_not_believed() {
        let servers = |rows: &str| {
            configured(&format!("Configured language servers:{rows}\nConfigured debug adapter: None"))
        };
        assert_eq!(
            servers("\n  ✓ ty: /bin/ty\n  ✘ ruff: 'ruff' not found"),
            Some(vec!["ty".into(), "ruff".into()])
        );
        assert_eq!(servers(" None"), Some(Vec::new()));
        assert_eq!(servers("\n  ✘ 'pylsp' not found in $PATH"), None);
    }
}
