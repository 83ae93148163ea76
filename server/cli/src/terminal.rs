//! The three streams. Nothing else in the binary prints.

use std::cell::RefCell;
use std::fmt::Display;
use std::io::{ErrorKind, IsTerminal, Read, Write};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use postil_engine::{Error, Result, text};

static HAS_COLOUR: LazyLock<bool> = LazyLock::new(|| {
    let is_refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
        || std::env::var_os("TERM").is_some_and(|term| term == "dumb");
    // Asking also switches the codes on in the old console.
    #[cfg(windows)]
    let is_refused = is_refused || !crossterm::ansi_support::supports_ansi();
    std::io::stdout().is_terminal() && !is_refused
});

#[derive(Clone, Copy)]
pub(crate) enum Style {
    Bold = 1,
    Dim = 2,
    Red = 31,
    Green = 32,
    Yellow = 33,
    Cyan = 36,
}

impl Style {
    /// Whatever escapes the text held are taken out.
    pub(crate) fn paint(self, text: impl Display) -> String {
        let text = plain(text);
        if *HAS_COLOUR { format!("\x1b[{}m{text}\x1b[0m", self as u8) } else { text }
    }
}

pub(crate) fn plain(text: impl Display) -> String {
    text::inert(&text.to_string()).into_owned()
}

/// A reader that has gone, as `head` does, is no error.
pub(crate) fn print(text: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::request(format!("cannot write the answer: {error}")))
        }
        _ => Ok(()),
    }
}

/// On a terminal, through the user's pager.
pub(crate) fn page(text: &str) -> Result<()> {
    let chosen = ["GIT_PAGER", "PAGER"].into_iter().find_map(|name| std::env::var(name).ok());
    let words = shlex::split(chosen.as_deref().unwrap_or("less")).unwrap_or_default();
    let start = |(program, arguments): (&String, &[String])| {
        let mut pager = crate::programs::command(program);
        // As git sets it: show colours, and quit if it all fits.
        pager.env("LESS", std::env::var_os("LESS").unwrap_or("FRX".into()));
        pager.args(arguments).stdin(std::process::Stdio::piped()).spawn().ok()
    };
    let Some(mut pager) = words.split_first().filter(|_| std::io::stdout().is_terminal()).and_then(start)
    else {
        return print(text);
    };
    // The reader may quit before the end.
    let _ = pager.stdin.take().map(|mut stdin| stdin.write_all(text.as_bytes()));
    pager.wait().map(drop).map_err(|error| Error::request(format!("the pager failed: {error}")))
}

/// For a person, while stdout is for a program.
pub(crate) fn remark(text: &str) {
    let _ = write!(std::io::stderr(), "{text}");
}

pub(crate) fn warn(warnings: Vec<String>) {
    for warning in warnings {
        let _ = writeln!(std::io::stderr(), "warning: {}", plain(warning));
    }
}

pub(crate) fn report_error(error: &Error) {
    let hint = error.hint().map(|hint| format!("hint: {}\n", plain(hint))).unwrap_or_default();
    let _ = write!(std::io::stderr(), "error: {}\n{hint}", plain(error));
}

/// The text of an argument, for which `-` means what is on stdin.
pub(crate) fn or_stdin(typed: String) -> Result<String> {
    // Well past any text that is taken, so that the engine can say which limit it broke.
    const MAX_STDIN_BYTES: u64 = 1 << 20;
    if typed != "-" {
        return Ok(typed);
    }
    let mut bytes = Vec::new();
    let read = std::io::stdin().take(MAX_STDIN_BYTES).read_to_end(&mut bytes);
    read.map_err(|error| Error::request(format!("cannot read stdin: {error}")))?;
    Ok(postil_engine::files::decode(&bytes))
}

pub(crate) fn is_interactive() -> bool {
    std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
}

pub(crate) fn confirm(question: &str) -> Result<bool> {
    print(&format!("{question} [y/N] "))?;
    Ok(std::io::stdin()
        .lines()
        .next()
        .is_some_and(|line| line.is_ok_and(|line| matches!(line.trim(), "y" | "Y" | "yes"))))
}

/// Shows the work's progress on stderr, if that is a terminal and the work lasts long enough to be noticed.
pub(crate) fn with_progress<T>(work: impl FnOnce(postil_engine::Progress) -> T) -> T {
    let progress = Progress { started: Instant::now(), bar: RefCell::default() };
    work(&|stage, done, total| progress.report(stage, done, total))
}

struct Progress {
    started: Instant,
    bar: RefCell<Option<ProgressBar>>,
}

impl Progress {
    fn report(&self, stage: &'static str, done: usize, total: usize) {
        const NOTICED: Duration = Duration::from_millis(100);
        if total > 0 && done == total {
            return self.clear();
        }
        if !std::io::stderr().is_terminal() || (total > 0 && self.started.elapsed() < NOTICED) {
            return;
        }
        let mut bar = self.bar.borrow_mut();
        let bar = bar.get_or_insert_with(|| {
            let bar = ProgressBar::no_length();
            bar.enable_steady_tick(NOTICED);
            bar
        });
        let template = if total == 0 { "{spinner} {msg}" } else { "{spinner} {msg} {bar:30} {pos}/{len}" };
        bar.set_style(
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()),
        );
        bar.set_message(stage);
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    }

    fn clear(&self) {
        self.bar.take().iter().for_each(ProgressBar::finish_and_clear);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
    }
}
