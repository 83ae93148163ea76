//! Whether the tests and linters on a command line passed.

use postil_memory::CheckRun;
use postil_syntax::shell;

use crate::base::text;
use crate::notes::Notes;

const MAX_COMMAND_CHARS: usize = 300;
const MAX_OUTPUT_CHARS: usize = 300;
/// Redaction reads this much of an output's end: far more than is kept, so that no secret is cut in two.
const MAX_REDACTED_BYTES: usize = 64 << 10;

/// A line's tests and linters, if its outcome is known, and more of a failing one's output than is kept.
pub(super) fn check_run(
    notes: &Notes,
    commands: &[shell::Simple],
    passed: Option<bool>,
    output: &str,
) -> Option<(CheckRun, String)> {
    let checks: Vec<&shell::Simple> = commands.iter().filter(|command| command.is_check()).collect();
    // The exit status is the last command's, or that of the one which broke a chain.
    let is_own_status = |passed: bool| {
        checks.iter().all(|check| !check.is_masked)
            && (passed || commands.last().is_some_and(shell::Simple::is_check))
    };
    let is_cut_short = commands.iter().skip_while(|own| !own.is_check()).any(|own| own.program() == "head");
    let passed = passed.filter(|_| !checks.is_empty()).and_then(|passed| match is_own_status(passed) {
        true => Some(passed),
        false if looks_failed(output) => Some(false),
        false => (passed && !is_cut_short && looks_passed(output)).then_some(true),
    })?;
    let command =
        checks.iter().map(|check| check.text.trim_end_matches(" 2>&1")).collect::<Vec<_>>().join(" && ");
    let ending = match passed {
        true => String::new(),
        false => notes.impersonal(
            &output[output.floor_char_boundary(output.len().saturating_sub(MAX_REDACTED_BYTES))..],
        ),
    };
    let command = text::line(&notes.impersonal(&command), MAX_COMMAND_CHARS);
    let output = text::tail(ending.trim_end(), MAX_OUTPUT_CHARS).to_owned();
    Some((CheckRun { command, passed, output }, ending))
}

/// For a check whose exit status went to `tail` or the like.
fn looks_failed(output: &str) -> bool {
    let counts_failures = |line: &str| {
        let words: Vec<&str> = line.split([' ', ',', ';', '.']).collect();
        words.windows(2).any(|pair| {
            pair[0].parse::<u32>().is_ok_and(|count| count > 0)
                && matches!(pair[1], "failed" | "failing" | "failures" | "error" | "errors")
                || (pair[0] == "fail" && pair[1].parse::<u32>().is_ok_and(|count| count > 0))
        })
    };
    output.lines().rev().take(50).any(|line| {
        ["FAIL", "--- FAIL", "error:", "error["].iter().any(|start| line.trim_start().starts_with(start))
            || counts_failures(line)
    })
}

/// Whether the output ends with a runner's good verdict. Without one, the check may have been killed or cut off.
fn looks_passed(output: &str) -> bool {
    const STARTS: &[&str] =
        &["ok ", "ok\t", "test result: ok", "success", "build success", "finished ", "passed!"];
    const PARTS: &[&str] = &[" passed", " passing", " 0 failures", "fail 0", "100%]"];
    let is_verdict = |line: &str| {
        let line = line.trim().to_lowercase();
        matches!(&*line, "ok" | "pass")
            || STARTS.iter().any(|start| line.starts_with(start))
            // One test among many that are still to come.
            || (PARTS.iter().any(|part| line.contains(part)) && !line.contains("::"))
    };
    output.lines().rev().filter(|line| !line.trim().is_empty()).take(6).any(is_verdict)
}
