//! Credentials that are known by their shape alone.

use std::sync::LazyLock;

use redact_secret::{BuiltInRegistry, DefaultPolicy};

use super::Secret;
use super::values::{is_hex, is_random, long_words, runs};

/// The rule set wants each shape exactly, but people paste keys that are cut short or have changed length since.
#[rustfmt::skip]
const PREFIXES: &[(&str, &str)] = &[
    ("an access token", "gho_ ghp_ ghr_ ghs_ ghu_ github_pat_ gldt- glpat- glptt- glrt- hf_ hvs. npm_ pypi- shpat_ shpss_ ya29."),
    ("an API key", "SG. sk- sk_"),
    ("an AWS access key", "AKIA ASIA"),
    ("a Google API key", "AIza"),
    ("a client secret", "GOCSPX-"),
    ("a JSON web token", "eyJ"),
    ("a Slack token", "xapp- xoxa- xoxb- xoxe- xoxp- xoxr- xoxs-"),
    ("a Stripe key", "rk_live_ rk_test_ sk_live_ sk_test_"),
    ("a webhook secret", "whsec_"),
];

/// These go by the words around a value, which `named` and `forms` judge with fewer false alarms.
const NOT_VENDORS: &[&str] = &["bearer-token", "connection-string", "generic-token", "private-key"];

pub(super) fn find(text: &str) -> Vec<Secret> {
    let mut found = Vec::new();
    for word in runs(text, |byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
        .filter(|word| word.len() >= 16)
    {
        let value = text[word.clone()].trim_end_matches('.');
        let is_key = |prefix: &str| value.strip_prefix(prefix).is_some_and(|rest| is_key_after(prefix, rest));
        let known =
            PREFIXES.iter().rfind(|(_, prefixes)| prefixes.split(' ').any(is_key)).map(|(what, _)| *what);
        let known = known.or(is_signed_token(value).then_some("an access token"));
        found.extend(known.map(|what| Secret {
            bytes: word.start..word.start + value.len(),
            what: what.into(),
            is_sure: true,
        }));
    }
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        if long_words(line)
            .any(|word| line[word].contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase()))
        {
            found.extend(by_rule_set(line, start));
        }
        start += line.len();
    }
    found
}

fn is_key_after(prefix: &str, rest: &str) -> bool {
    let is_long_and_mixed = |part: &str| part.len() >= 10 && part.contains(|c: char| c.is_ascii_digit());
    match prefix {
        "AKIA" | "ASIA" => {
            rest.len() == 16 && rest.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
        }
        "eyJ" => rest.split('.').count() >= 3,
        _ => is_random(rest) || rest.split(['_', '-']).any(is_long_and_mixed),
    }
}

/// Three parts, of which the last is a signature, as chat bots and session cookies have them.
fn is_signed_token(word: &str) -> bool {
    let is_long_and_random = |part: &str| part.len() >= 20 && is_random(part) && !is_hex(part);
    matches!(word.split('.').collect::<Vec<_>>()[..], [first, _, last] if is_long_and_random(first) && is_long_and_random(last))
}

fn by_rule_set(line: &str, start: usize) -> Vec<Secret> {
    static RULES: LazyLock<Option<BuiltInRegistry>> = LazyLock::new(|| BuiltInRegistry::with_built_in().ok());
    let findings = RULES.as_ref().and_then(|rules| rules.scan(line, &DefaultPolicy).ok()).unwrap_or_default();
    findings
        .iter()
        .filter(|finding| !NOT_VENDORS.contains(&finding.detector()))
        .map(|finding| Secret {
            bytes: start + finding.range().start()..start + finding.range().end(),
            what: format!("a credential ({})", finding.detector().replace('-', " ")).into(),
            is_sure: true,
        })
        .collect()
}
