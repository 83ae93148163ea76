//! Takes secrets out of text before it is cut, stored, logged or sent.
//!
//! A secret is found in one of three ways: `vendors` knows it by its shape alone, `forms` by the command, address or
//! block that it stands in, and `named` by the name beside it. `values` tells a secret from code and placeholders.
//! Only the value goes, so the words and the structure around it stay.

mod forms;
mod named;
mod names;
#[cfg(test)]
mod tests;
mod values;
mod vendors;

use std::borrow::Cow;
use std::ops::Range;

const MARK: &str = "[redacted]";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    pub bytes: Range<usize>,
    /// As in "it holds what looks like …".
    pub what: Cow<'static, str>,
    /// Sure enough to be reported in code, where tests are full of weak passwords.
    is_sure: bool,
}

/// In order, and none overlapping another.
pub fn secrets_in(text: &str) -> Vec<Secret> {
    let mut found = [vendors::find(text), forms::find(text), named::find(text)].concat();
    found.sort_by_key(|secret| secret.bytes.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.bytes.start < kept.bytes.end;
        if overlaps {
            kept.bytes.end = kept.bytes.end.max(next.bytes.end);
        }
        overlaps
    });
    found
}

/// The text with a mark in place of each secret. Line numbers stay as they were.
pub fn blot(text: &str, secrets: &[Secret]) -> String {
    let (mut kept, mut done) = (String::with_capacity(text.len()), 0);
    for Secret { bytes, .. } in secrets {
        kept += &text[done..bytes.start];
        kept += MARK;
        kept.extend(text[bytes.clone()].matches('\n'));
        done = bytes.end;
    }
    kept + &text[done..]
}

pub fn redact(text: &str) -> String {
    blot(text, &secrets_in(text))
}

/// For a prompt, of which we keep only a copy: a `<private>` that is never closed hides all that follows it.
pub fn redact_prompt(text: &str) -> String {
    let text = redact(text);
    blot(&text, forms::unclosed_block(&text).as_slice())
}

/// What kind of credential a line of code holds, if any.
pub fn credential_in(line: &str) -> Option<Cow<'static, str>> {
    if forms::opens_private_key(line) {
        return Some("a private key".into());
    }
    // Every sure secret has a long random part, and most lines have none.
    values::long_words(line).next()?;
    secrets_in(line).into_iter().find(|secret| secret.is_sure).map(|secret| secret.what)
}
