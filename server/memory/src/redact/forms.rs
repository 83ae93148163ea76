//! Secrets that are known by where they stand: in an address, a command, a header or a marked block.

use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

use super::Secret;
use super::values::{Shape, shape_of};

/// The groups of a form's `regex` are its secrets.
pub(super) struct Form {
    what: &'static str,
    /// The text must have one of these in some letter case. Compiling every form takes longer than the rest of a hook.
    clues: &'static str,
    regex: &'static str,
    /// The least that the secret must look like one.
    shape: Shape,
    /// Its `Zq7madeUp9xK` must go.
    #[cfg_attr(not(test), expect(dead_code))]
    pub sample: &'static str,
}

const fn password(clues: &'static str, regex: &'static str, sample: &'static str) -> Form {
    Form { what: "a password", clues, regex, shape: Shape::Plain, sample }
}

const fn form(
    what: &'static str,
    shape: Shape,
    clues: &'static str,
    regex: &'static str,
    sample: &'static str,
) -> Form {
    Form { what, clues, regex, shape, sample }
}

/// A command's argument, quoted or not.
macro_rules! then_argument {
    ($before:literal) => {
        concat!($before, r#"(?:'([^'\n]+)'|"([^"\n]+)"|([^\s'"`-][^\s'"`]*))"#)
    };
}

const PRIVATE_KEY: &str = "a private key";

#[rustfmt::skip]
pub(super) const FORMS: &[Form] = &[
    form("text marked private", Shape::Harmless, "<private>", r"(?is)(?:\A|[^`])(<private>.*?</private>)", "a <private>Zq7madeUp9xK\n</private> b"),
    form("pasted text", Shape::Harmless, "<paste", r"(?is)(?:\A|[^`])(<pasted?(?:[_-][a-z]+)?(?:\s[^>]*)?>.*?</pasted?(?:[_-][a-z]+)?(?:\s[^>]*)?>)", "see <pasted_content id=\"1\">Zq7madeUp9xK</pasted_content id=\"1\"> b"),
    form(PRIVATE_KEY, Shape::Harmless, "-----begin", r#"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:(?:[\s"'+,>#]|\\[rn])+(?:[A-Z][\w-]+: [^\n\\]*|[A-Za-z0-9+/=]{12,}))+(?:[A-Za-z0-9+/=\s"',>#\\]*-----END [A-Z ]*-----)?)"#, "-----BEGIN RSA PRIVATE KEY-----\nZq7madeUp9xK"),
    form(PRIVATE_KEY, Shape::Harmless, "private-lines", r"Private-Lines: \d+\s+((?:[A-Za-z0-9+/=]+\s*\n)+)", "Private-Lines: 1\nZq7madeUp9xK\n"),
    password("://", r"\b[a-zA-Z][a-zA-Z0-9+.-]*://[^\s/:@]*:([^\s/]+)@", "postgres://user:Zq7madeUp9xK@localhost/db"),
    password("@tcp( @unix( jdbc:oracle sqlplus", r"(?:\w:([^\s:]+)@(?:tcp|unix)\(|(?:jdbc:oracle:\w+:|sqlplus )\w+/(\S+)@)", "app:Zq7madeUp9xK@tcp(db:3306)/shop"),
    form("a token in a URL", Shape::Random, "://", r"https?://([A-Za-z0-9_-]{20,})(?::[\w-]*)?@", "https://Zq7madeUp9xKZq7madeUp9xK@example.com/a.git"),
    form("a webhook's address", Shape::Random, "hook api.telegram", r"(?:hooks\.slack\.com/\w+/|/(?i:(?:incoming)?webhooks?)(?:b2)?/|api\.telegram\.org/bot)([\w/:@-]+)", "https://hooks.slack.com/services/T0/B0/Zq7madeUp9xKZq7madeUp9xK"),
    form("a secret", Shape::Mixed, "authorization", r#"(?i:authorization)["'\]]*\s*[:=,>]+\s*["'`]?(?i:basic|bearer|bot|token|api-?key|key|ssws)\s+([\w.~+/=:|-]{4,})"#, "Authorization: Basic Zq7madeUp9xK"),
    form("a secret", Shape::Random, "basic", r"\bBasic ([A-Za-z0-9+/]+=*)", "sent Basic Zq7madeUp9xKZq7madeUp9xK"),
    password("curl http wget", r#"\b(?:curl|https?|wget)\s(?:[^\n]|\\\n)*?(?:-[a-zA-Z]*u|-a|--user|--auth)[ =]?["']?[^\s:"']+:([^\s"']+)"#, "curl -s -u admin:Zq7madeUp9xK localhost"),
    password("mysql mariadb 7z", then_argument!(r"\b(?:mysql[a-z]*|mariadb[a-z-]*|7za?)\s(?:[^\n]*?\s)?-p"), "mysql -u root -pZq7madeUp9xK db"),
    password("login sshpass mongo", then_argument!(r"\b(?:\w login|sshpass|mongo[a-z]*|\w+ login)\s(?:[^\n|;&]*?\s)?-p ?"), "docker login -u a -p Zq7madeUp9xK"),
    password("sqlcmd bcp zip ipmitool mosquitto", then_argument!(r"\b(?:sqlcmd|bcp|zip|unzip|ipmitool|mosquitto_\w+)\s(?:[^\n|;&]*?\s)?-P ?"), "sqlcmd -U sa -P Zq7madeUp9xK"),
    password("redis-cli", then_argument!(r"\bredis-cli\s(?:[^\n|;&]*?\s)?(?:-a|AUTH) "), "redis-cli -a Zq7madeUp9xK ping"),
    password("ldap", then_argument!(r"\bldap[a-z]+\s(?:[^\n|;&]*?\s)?-w "), "ldapsearch -x -w Zq7madeUp9xK"),
    password("htpasswd", then_argument!(r"\bhtpasswd(?: -\w+)* -\w*b\w*(?: -\w+)* \S+ \S+ "), "htpasswd -bc file ada Zq7madeUp9xK"),
    password("smbclient", r#"\bsmbclient\s[^\n]*?-U ?["']?[^\s%]+%([^\s"']+)"#, "smbclient //a/b -U ada%Zq7madeUp9xK"),
    password("-stdin chpasswd sudo", r#"\b(?:echo|printf)(?: -n)? ["']?(?:\w+:)?([^\s"']+)["']? *\|[^\n|]*(?:--password-stdin|chpasswd|sudo -S)"#, "echo Zq7madeUp9xK | sudo -S ls"),
    password("identified", r#"(?i)\bidentified(?: with \w+)? by\s+(?:password )?["']([^"'\s]+)["']"#, "CREATE USER a IDENTIFIED BY 'Zq7madeUp9xK'"),
    password(":5432:", r"(?m)^[^\s:]+:5432:[^\s:]+:[^\s:]+:(\S+)$", "db:5432:shop:app:Zq7madeUp9xK"),
    form("a password", Shape::Mixed, "auth login credential connect", r#"(?i:auth\w*|login|credentials?|connect\w*)\s*[=:]?\s*[(\[](?:[^\n(),]+,\s*){1,2}["']([^"'\s]+)["']\s*[)\],]"#, "smtp.login('ada', 'Zq7madeUp9xK')"),
    form("a password", Shape::Mixed, "log cred account sign", r"(?i:\b(?:log ?in|sign in|creds|credentials|account))\b[^\n/]{0,30}?[\s`][\w.@+-]+(?: / |:|/)([^\s/`]{7,}[^\s/`.,)])(?:[\s`.,)]|\z)", "log in as admin / Zq7madeUp9xK"),
];

fn compile(regex: &str) -> Regex {
    RegexBuilder::new(regex).unicode(false).build().expect("every form has a test")
}

pub(super) fn find(text: &str) -> Vec<Secret> {
    static COMPILED: [OnceLock<Regex>; FORMS.len()] = [const { OnceLock::new() }; FORMS.len()];
    let (lower, mut found) = (text.to_ascii_lowercase(), Vec::new());
    for (form, regex) in FORMS.iter().zip(&COMPILED) {
        if !form.clues.split(' ').any(|clue| lower.contains(clue)) {
            continue;
        }
        for groups in regex.get_or_init(|| compile(form.regex)).captures_iter(text.as_bytes()) {
            let Some(bytes) = groups.iter().skip(1).flatten().next().map(|group| group.range()) else {
                continue;
            };
            let Some(shape) = text.get(bytes.clone()).map(shape_of) else { continue };
            if shape >= form.shape {
                let is_sure =
                    form.what == PRIVATE_KEY || (shape == Shape::Random && form.shape > Shape::Harmless);
                found.push(Secret { bytes, what: form.what.into(), is_sure });
            }
        }
    }
    found
}

/// From a tag that hides text, where nothing closes it, to the end.
pub(super) fn unclosed_block(text: &str) -> Option<Secret> {
    static OPENING: OnceLock<Regex> = OnceLock::new();
    let opening = || compile(r"(?i)(?:\A|[^`])(<private>|<pasted[_-][a-z]+(?:\s[^>]*)?>)");
    text.find('<')?;
    let start = OPENING.get_or_init(opening).captures(text.as_bytes())?.get(1)?.start();
    Some(Secret { bytes: start..text.len(), what: "text marked private".into(), is_sure: false })
}

/// Whether a line is nothing but a key's first, so that the key follows on the next ones.
pub(super) fn opens_private_key(line: &str) -> bool {
    let line = line.trim_end();
    line.contains("-----BEGIN ")
        && ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"].iter().any(|end| line.ends_with(end))
}
