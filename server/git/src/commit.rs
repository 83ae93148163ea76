//! Commit objects. Old histories hold malformed identities and dates, so parsing takes what it can.

use bstr::ByteSlice;

use crate::{Message, Oid};

/// The part of a commit that a walk needs.
#[derive(Clone, Debug)]
pub struct CommitHeader {
    pub id: Oid,
    pub tree: Oid,
    /// Empty at a shallow clone's boundary.
    pub parents: Vec<Oid>,
    /// The committer's time, in seconds since the epoch.
    pub time: i64,
    /// The commit has parents that this shallow clone lacks, so what it changed is unknown.
    pub is_boundary: bool,
}

#[derive(Clone, Debug)]
pub struct Commit {
    pub header: CommitHeader,
    pub author: Signature,
    pub message: Message,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    pub name: String,
    pub email: String,
    pub time: i64,
    /// Seconds east of UTC.
    pub offset: i32,
}

impl CommitHeader {
    pub(crate) fn parse(id: Oid, data: &[u8], is_shallow: bool) -> Option<Self> {
        let mut parents: Vec<Oid> = fields(data, b"parent ").filter_map(Oid::from_hex).collect();
        let is_boundary = is_shallow && !parents.is_empty();
        if is_boundary {
            parents.clear();
        }
        Some(Self {
            id,
            tree: fields(data, b"tree ").find_map(Oid::from_hex)?,
            parents,
            time: fields(data, b"committer ").next().map_or(0, |line| date(line).0),
            is_boundary,
        })
    }
}

impl Commit {
    pub(crate) fn parse(header: CommitHeader, data: &[u8]) -> Self {
        let encoding = fields(data, b"encoding ").next();
        let author = fields(data, b"author ").next().unwrap_or_default();
        let (name, rest) = author.split_once_str("<").unwrap_or((author, b""));
        let email = rest.split_once_str(">").map_or(rest, |(email, _)| email);
        let (time, offset) = date(author);
        let message = data.split_once_str("\n\n").map_or(&[][..], |(_, message)| message);
        Self {
            header,
            author: Signature {
                name: decode(name.trim(), encoding),
                email: decode(email, encoding),
                time,
                offset,
            },
            message: Message::parse(&decode(message, encoding)),
        }
    }
}

fn fields<'a>(data: &'a [u8], key: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    data.lines().take_while(|line| !line.is_empty()).filter_map(move |line| line.strip_prefix(key))
}

fn date(signature: &[u8]) -> (i64, i32) {
    let tail = signature.rsplit_once_str(">").and_then(|(_, tail)| tail.to_str().ok()).unwrap_or_default();
    let mut words = tail.split_whitespace();
    let time = words.next().and_then(|word| word.parse().ok()).unwrap_or(0);
    let zone = words.next().and_then(|word| word.parse::<i16>().ok()).map_or(0, i32::from);
    (time, zone / 100 * 3600 + zone % 100 * 60)
}

/// Without a declared encoding, bytes that are not UTF-8 are read as Latin-1, as `git commit` assumes.
fn decode(bytes: &[u8], declared: Option<&[u8]>) -> String {
    let declared = declared.and_then(encoding_rs::Encoding::for_label);
    match (declared, bytes.to_str()) {
        (None, Ok(text)) => text.to_owned(),
        _ => declared.unwrap_or(encoding_rs::WINDOWS_1252).decode_without_bom_handling(bytes).0.into_owned(),
    }
}

/// The repository's `.mailmap`: one name and address for each person.
pub struct Mailmap(pub(crate) gix::mailmap::Snapshot);

impl Mailmap {
    pub fn resolve(&self, name: &str, email: &str) -> (String, String) {
        let found = self.0.resolve(gix::actor::SignatureRef {
            name: name.into(),
            email: email.into(),
            time: "0 +0000",
        });
        (found.name.to_string(), found.email.to_string())
    }
}
