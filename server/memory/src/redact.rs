//! Takes secrets out of text before it is cut, stored, logged or sent.

use std::sync::LazyLock;

use regex::{Captures, Regex, RegexBuilder};

const MARK: &str = "[redacted]";

/// If a pattern has a group named `secret`, only that goes. Each sample must lose its `XXXX`.
struct Pattern {
    regex: &'static str,
    #[cfg_attr(not(test), expect(dead_code))]
    sample: &'static str,
    /// What it is called, if it is sure enough to be reported in code.
    credential: Option<&'static str>,
}

const fn pattern(regex: &'static str, sample: &'static str) -> Pattern {
    Pattern { regex, sample, credential: None }
}

const fn credential(name: &'static str, regex: &'static str, sample: &'static str) -> Pattern {
    Pattern { regex, sample, credential: Some(name) }
}

macro_rules! secret_name {
    () => {
        r"(?i:[a-z0-9_.-]*(?:secret|token|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|secret|signing|encryption)[_-]?key))"
    };
}

#[rustfmt::skip]
const PATTERNS: &[Pattern] = &[
    pattern(r"(?is)<private>.*?(?:</private>|\z)", "a <private>XXXX\n</private> b"),
    pattern(r"(?is)<pasted?(?:[_-][a-z]+)?(?:\s[^>]*)?>.*?(?:</pasted?(?:[_-][a-z]+)?(?:\s[^>]*)?>|\z)", "see <pasted_content id=\"1\">XXXX</pasted_content id=\"1\"> b"),
    credential("a private key", r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\z)", "-----BEGIN RSA PRIVATE KEY-----\nXXXX"),
    pattern(r"(?-u:\b)[a-zA-Z][a-zA-Z0-9+.-]*://[^\s/:@]*:(?<secret>[^\s/]+)@", "postgres://user:XXXX@localhost/db"),
    credential("a token in a URL", r"https?://(?<secret>[A-Za-z0-9_-]{20,})@", "https://XXXX5678901234567890@example.com/a.git"),
    credential("a JSON web token", r"(?-u:\b)eyJ[A-Za-z0-9_-]{6,}\.[A-Za-z0-9_-]{6,}\.[A-Za-z0-9_-]*", "eyJhbGciOiJI.eyJzdWIiOiIx.XXXX"),
    credential("an AWS access key", r"(?-u:\b)(?:AKIA|ASIA)[A-Z0-9]{16}", concat!("AKIA", "XXXX567890123456")),
    credential("an access token", r"(?-u:\b)(?:gh[pousr]_|github_pat_|glpat-|npm_|hf_|pypi-)[A-Za-z0-9_-]{0,8}[A-Z0-9][A-Za-z0-9_-]{19,}", concat!("ghp_", "XXXX5678901234567890123456")),
    credential("an API key", r"(?-u:\b)sk-[A-Za-z0-9_-]{20,}", concat!("sk-", "ant-api03-XXXX567890123456")),
    credential("a Stripe key", r"(?-u:\b)[sr]k_(?:live|test)_[A-Za-z0-9]{12,}", concat!("sk_", "live_XXXX56789012")),
    credential("a Slack token", r"(?-u:\b)xox[abeprs]-[A-Za-z0-9-]{10,}", concat!("xoxb", "-1234-XXXX567890")),
    credential("a Slack webhook", r"hooks\.slack\.com/services/(?<secret>[A-Za-z0-9/]+)", "https://hooks.slack.com/services/T0/B0/XXXX"),
    credential("a Google API key", r"(?-u:\b)AIza[A-Za-z0-9_-]{30,}", concat!("AIza", "XXXX56789012345678901234567890123")),
    pattern(r"(?i:authorization)[\x22']?\s*[:=]\s*[\x22']?(?i:basic|bearer|token)\s+(?<secret>[A-Za-z0-9._~+/=-]{4,})", "Authorization: Basic XXXX"),
    pattern(r"Bearer\s+(?<secret>[A-Za-z0-9._~+/=-]{16,})", "sent Bearer XXXX567890123456"),
    pattern(concat!(secret_name!(), r"[\x22']?[ \t]*[:=][ \t]*[\x22'](?<secret>[^\x22'\n$<{\[][^\x22'\n]{2,})[\x22']"), r#"{"client_secret": "XXXX y"}"#),
    pattern(concat!(r"(?:", secret_name!(), r"|[A-Z0-9_]+_(?:KEY|PASS|PWD))=(?<secret>[^\s=\x22'`$<{\[][^\s\x22'`&]{2,})"), "MY_API_KEY=XXXX"),
    credential("a secret", concat!(secret_name!(), r"[\x22']?[ \t]*[:=][ \t]*[\x22']?(?<secret>[A-Za-z0-9+/=-]{20,})(?:[\x22'\s,;]|\z)"), "api_key = XXXX56789012345678901"),
    pattern(r"[A-Z0-9]_(?:KEY|PASS|PWD)[ \t]*=[ \t]*[\x22'](?<secret>[^\x22'\n$<{\[][^\x22'\n]{2,})[\x22']", r#"DB_PASS="XXXX y""#),
    pattern(r"curl\s[^\n]*?(?:-u|--user)[ =][\x22']?[^\s:]+:(?<secret>[^\s\x22'$]+)", "curl -s -u admin:XXXX localhost"),
    pattern(r"mysql[a-z]*\s(?:[^\n]*?\s)?-p(?<secret>[^\s$]+)", "mysql -u root -pXXXX db"),
    // After a colon or a spaced sign, a digit is what tells a secret from prose or code.
    pattern(concat!(secret_name!(), r"[ \t]*[:=][ \t]+(?<secret>[A-Za-z0-9_+/!@#%^*-]{3,}[0-9][A-Za-z0-9_+/=!@#%^*-]*)"), "password: XXXX2"),
    pattern(concat!(r"--", secret_name!(), r"[ \t]+(?<secret>[A-Za-z0-9_+/-]{3,}[0-9]\S*)"), "login --password XXXX2"),
];

/// Every pattern needs one of these, in any case. Compiling them all takes longer than the rest of a hook.
const CLUES: &[&str] = &[
    "<private",
    "<paste",
    "://",
    "eyj",
    "akia",
    "asia",
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "npm_",
    "hf_",
    "pypi-",
    "sk-",
    "k_live_",
    "k_test_",
    "xox",
    "hooks.slack",
    "aiza",
    "authorization",
    "bearer",
    "secret",
    "token",
    "pass",
    "pwd",
    "credential",
    "key",
    "curl",
    "mysql",
];

static COMPILED: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let compile = |pattern: &Pattern| RegexBuilder::new(pattern.regex).build().expect("tested below");
    PATTERNS.iter().map(compile).collect()
});

/// Line numbers stay as they were.
pub fn redact(text: &str) -> String {
    let lower = text.to_lowercase();
    if !CLUES.iter().any(|clue| lower.contains(clue)) {
        return text.to_owned();
    }
    COMPILED.iter().fold(text.to_owned(), |text, regex| regex.replace_all(&text, blot).into_owned())
}

/// What kind of credential a line of code holds, if any.
pub fn credential_in(line: &str) -> Option<&'static str> {
    static SURE: LazyLock<Vec<(&str, Regex)>> = LazyLock::new(|| {
        PATTERNS
            .iter()
            .filter_map(|pattern| Some((pattern.credential?, Regex::new(pattern.regex).ok()?)))
            .collect()
    });
    // A key is long and has digits among its letters; a name or a placeholder has not. This also spares most hooks the compiling.
    let looks_random = |text: &str| {
        text.len() >= 16 && text.contains(|c: char| c.is_ascii_digit()) && text.contains(char::is_alphabetic)
    };
    if !line.contains("PRIVATE KEY")
        && !line.split(|c: char| !(c.is_ascii_alphanumeric() || "_+/-.".contains(c))).any(looks_random)
    {
        return None;
    }
    let is_real = |found: Captures| found.name("secret").is_none_or(|secret| looks_random(secret.as_str()));
    SURE.iter().find(|(_, regex)| regex.captures_iter(line).any(is_real)).map(|(name, _)| *name)
}

fn blot(found: &Captures) -> String {
    let whole = found.get_match();
    let secret = found.name("secret").unwrap_or(whole);
    let (before, after) =
        (&whole.as_str()[..secret.start() - whole.start()], &whole.as_str()[secret.end() - whole.start()..]);
    format!("{before}{MARK}{}{after}", "\n".repeat(secret.as_str().matches('\n').count()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pattern_redacts_its_sample() {
        for (pattern, regex) in PATTERNS.iter().zip(COMPILED.iter()) {
            let redacted = regex.replace_all(pattern.sample, blot);
            assert!(pattern.sample.contains("XXXX") && !redacted.contains("XXXX"), "{redacted}");
            assert!(!redact(pattern.sample).contains("XXXX"), "no clue in {}", pattern.sample);
            assert_eq!(redact(&redact(pattern.sample)), redact(pattern.sample));
        }
    }

    #[test]
    fn the_words_around_a_secret_stay() {
        assert_eq!(redact("use postgres://u:p@ss@host/db now"), "use postgres://u:[redacted]@host/db now");
    }

    #[test]
    fn talk_about_secrets_is_left_alone() {
        for text in [
            "token = next_token(stream)",
            "The token: it expires after 30 minutes",
            "set API_KEY=$API_KEY or API_KEY=<yours>",
            "max_tokens=4096, sort(key=len), if token==other",
            "see https://example.com:8080/a@b and task-runner-configuration-for-ci",
            "commit 2ac89889f4cc330eabd50f295dcef02828522c69 reads npm_config_registry_for_the_scope",
        ] {
            assert_eq!(redact(text), text);
        }
    }
}
