//! Review comments: which of them say something, and which lines they are on.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use postil_git::RepoPath;
use postil_syntax::Source;
use serde::Serialize;

use crate::base::{Quote, Remark, Result, line_hashes, words};
use crate::history::Commit;
use crate::index::Repo;
use crate::worktree::Version;

const MAX_THREADS: usize = 10;
/// Of a long history, only this many commits have their version of the file read.
const MAX_VERSIONS: usize = 8;
/// Code with fewer letters than this could stand anywhere.
const LEAST_LETTERS: usize = 8;

#[derive(Clone, Debug, Serialize)]
pub struct Comment {
    pub author: String,
    pub text: String,
    pub url: Option<String>,
    /// Its number.
    pub pull_request: u32,
    /// It answers the comment before it.
    pub reply: bool,
    pub path: String,
    /// The line as the reviewer saw it.
    pub code: Option<String>,
}

impl Comment {
    pub(super) fn of_thread(thread: Vec<Remark>) -> Vec<Self> {
        let comment = |(at, mut remark): (usize, Remark)| Self {
            author: remark.author,
            text: remark.text,
            url: remark.url,
            pull_request: remark.pull,
            reply: at > 0,
            path: remark.path,
            code: remark.quote.lines.pop(),
        };
        thread.into_iter().enumerate().map(comment).collect()
    }
}

/// Without what it quotes and the code that it suggests. Empty if the rest is only a nod, such as "LGTM" or "Done".
pub(super) fn own_words(comment: &str) -> String {
    const NODS: &str = "1 ack added addressed again agree agreed ah also applied as below catch changed comment commit cool \
        correct course d ditto done elsewhere fine fix fixed good great ha here hmm idea indeed just ll latest lgtm likewise looks \
        lot m makes me much nice nit now oh ok okay oops point pushed removed renamed resolved review right re same see sense ship sgtm \
        sorry sounds suggested suggestion sure taken thank thanks thx too true updated utack ve very well whoops yeah yep yes yup above your";
    let mut is_suggested = false;
    let own = comment.lines().filter(|line| {
        let (line, was_suggested) = (line.trim_start(), is_suggested);
        if line.starts_with("```") {
            is_suggested = !was_suggested && line.contains("suggestion");
        }
        !(was_suggested || is_suggested || line.starts_with('>'))
    });
    let own = own.collect::<Vec<_>>().join("\n").trim().to_owned();
    let lower = own.to_lowercase();
    let is_nod = |word: &str| {
        let is_sha = word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        word.is_empty()
            || is_sha
            || words::is_stop_word(word)
            || NODS.split_whitespace().any(|nod| nod == word)
    };
    let spoken =
        lower.split_whitespace().filter(|word| !(word.contains("://") || word.starts_with([':', '@'])));
    let says_nothing = spoken.flat_map(|word| word.split(|c: char| !c.is_alphanumeric())).all(is_nod);
    if says_nothing { String::new() } else { own }
}

/// It is about spelling or layout, which is settled once the code has landed.
fn is_nit(text: &str) -> bool {
    const SIGNS: &[&str] = &[
        "nit",
        "nits",
        "nitpick",
        "typo",
        "typos",
        "whitespace",
        "indentation",
        "indent",
        "newline",
        "spelling",
    ];
    let lower = text.to_lowercase();
    let all: Vec<&str> =
        lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    all.iter().take(4).any(|word| SIGNS.contains(word))
        || lower.starts_with("s/")
        || (all.len() <= 6 && lower.contains(" -> "))
}

/// Such as "No." or "Change it here too", which mean nothing away from their review.
fn is_slight(text: &str) -> bool {
    words::significant(text).len() < 2 && !text.contains(|c: char| c == '?' || c.is_ascii_digit())
}

/// Each with its comments in order, and without those that say nothing.
pub(super) fn threads(remarks: Vec<Remark>) -> Vec<Vec<Remark>> {
    let mut threads: BTreeMap<i64, Vec<Remark>> = BTreeMap::new();
    for remark in remarks {
        threads.entry(remark.thread).or_default().push(remark);
    }
    let spoken = threads.into_values().map(|mut thread| {
        // A reply is on the code that its thread is on.
        let quote = thread[0].quote.clone();
        thread.retain(|remark| !remark.text.is_empty());
        thread.iter_mut().for_each(|remark| remark.quote = quote.clone());
        thread
    });
    spoken.filter(|thread| !thread.is_empty()).collect()
}

/// A file's lines that are not blank, each with its number and its hash.
struct Lines<'a> {
    source: &'a Source,
    hashed: Vec<(u32, u64)>,
}

struct Placed {
    lines: Range<u32>,
    /// How many lines above the last are as they were quoted too.
    agreeing: usize,
}

impl<'a> Lines<'a> {
    fn of(source: &'a Source) -> Self {
        let hashed =
            (0..source.line_count()).filter_map(|line| Some((line, line_hashes::hash(source.line(line))?)));
        Self { source, hashed: hashed.collect() }
    }

    /// The one place that fits best. If `may_differ`, the line may since have been edited, as its reviewer asked.
    fn place(&self, quote: &Quote, may_differ: bool) -> Option<Placed> {
        let hashed = |lines: &'_ [String]| -> Vec<(u64, usize)> {
            let letters = |line: &String| line.chars().filter(|c| c.is_alphanumeric()).count();
            lines
                .iter()
                .filter_map(|line| Some((line_hashes::hash(line.as_bytes())?, letters(line))))
                .collect()
        };
        let own = hashed(&quote.lines);
        let (&(last, last_letters), rest) = own.split_last()?;
        let above = [hashed(&quote.above), rest.to_vec()].concat();
        let stems = |line: &str| words::stems(line).into_iter().collect::<BTreeSet<_>>();
        let quoted = LazyCell::new(|| {
            stems(quote.lines.iter().rfind(|line| !line.is_empty()).map_or("", String::as_str))
        });
        let mut fitting: Vec<((bool, usize), usize)> = Vec::new();
        for (at, &(line, hash)) in self.hashed.iter().enumerate() {
            let pairs = self.hashed[..at].iter().rev().zip(above.iter().rev());
            let (agreeing, letters) = pairs
                .take_while(|((_, ours), (theirs, _))| ours == theirs)
                .fold((0, 0), |(count, sum), (_, (_, letters))| (count + 1, sum + letters));
            let resembles = || {
                let now = stems(&String::from_utf8_lossy(self.source.line(line)));
                2 * now.intersection(&quoted).count() >= now.len().max(quoted.len()).max(1)
            };
            let fits = match hash == last {
                true => letters + last_letters >= LEAST_LETTERS,
                false => may_differ && letters >= LEAST_LETTERS && resembles(),
            };
            fitting.extend(fits.then_some(((agreeing > 0 && hash == last, agreeing), at)));
        }
        fitting.sort_unstable_by(|a, b| b.cmp(a));
        let &(fit, at) =
            fitting.first().filter(|(best, _)| fitting.get(1).is_none_or(|(next, _)| next < best))?;
        let first = self.hashed[at - fit.1.min(rest.len())].0;
        Some(Placed { lines: first..self.hashed[at].0 + 1, agreeing: fit.1 })
    }
}

/// The comments that were made on some lines. `commits` are those lines' own since the last decision, the latest first.
pub(crate) fn discussion_of(
    repo: &Repo,
    path: &RepoPath,
    source: &Source,
    ranges: &[Range<u32>],
    commits: &[&Commit],
) -> Result<Vec<Comment>> {
    let Some(pulls) = repo.pulls() else { return Ok(Vec::new()) };
    let changes = || {
        commits.iter().filter_map(|commit| {
            Some((commit.pull_request.as_ref()?.number, commit, commit.change.as_ref()?))
        })
    };
    let mut names: BTreeSet<String> =
        repo.index()?.former_names(path)?.iter().map(RepoPath::to_string).collect();
    names.extend(changes().map(|(.., change)| &change.path).chain([path]).map(RepoPath::to_string));
    let remarks = names.iter().map(|name| pulls.remarks_on(name)).collect::<Result<Vec<_>>>()?.concat();
    let mut open = threads(remarks);
    open.retain(|thread| !is_nit(&thread[0].text) && !thread.iter().all(|remark| is_slight(&remark.text)));

    let mut found = Vec::new();
    // In the file as their pull request left it, comments are found even on a line that has been reworded since.
    for (number, commit, change) in changes().take(MAX_VERSIONS) {
        let is_own =
            |thread: &Vec<Remark>| thread[0].pull == number && thread[0].path == change.path.to_string();
        let tree = open.iter().any(is_own).then(|| repo.reader.tree_of(commit.sha)).transpose()?;
        let Some(then) = tree.map(|tree| repo.read(Version::Tree(tree), &change.path)).transpose()?.flatten()
        else {
            continue;
        };
        let lines = Lines::of(&then);
        found.extend(open.extract_if(.., |thread| {
            is_own(thread)
                && lines
                    .place(&thread[0].quote, true)
                    .is_some_and(|placed| placed.lines.contains(&(change.line - 1)))
        }));
    }
    let lines = LazyCell::new(|| Lines::of(source));
    let asked: LazyCell<BTreeSet<u64>, _> = LazyCell::new(|| {
        ranges.iter().cloned().flatten().filter_map(|line| line_hashes::hash(source.line(line))).collect()
    });
    for thread in open {
        let Remark { quote, pull, .. } = &thread[0];
        let may_be_here = quote
            .lines
            .iter()
            .filter_map(|line| line_hashes::hash(line.as_bytes()))
            .any(|hash| asked.contains(&hash));
        let Some(Placed { lines, agreeing }) = may_be_here.then(|| lines.place(quote, false)).flatten()
        else {
            continue;
        };
        // Another pull request may have had the same line for another purpose, unless its neighbours agree too.
        let is_this_code = changes().any(|(number, ..)| number == *pull)
            || (agreeing >= 2 && pulls.pull(*pull)?.is_some_and(|pull| pull.is_merged));
        if is_this_code && ranges.iter().any(|asked| asked.start < lines.end && lines.start < asked.end) {
            found.push(thread);
        }
    }
    // A question that got an answer is the likeliest to hold a reason.
    found.sort_by_key(|thread| (thread.len() == 1, std::cmp::Reverse(thread[0].pull), thread[0].id));
    Ok(found.into_iter().take(MAX_THREADS).flat_map(Comment::of_thread).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nods_quotations_and_suggestions_are_no_words() {
        for (comment, own) in [
            ("LGTM :+1:", ""),
            ("Good catch, fixed in 3fa9c0d12. Thanks!", ""),
            ("```suggestion\nlimit = 5\n```", ""),
            ("> Why five?\r\n\r\nThe vendor allows no more.", "The vendor allows no more."),
            ("Why 30?", "Why 30?"),
            ("上限は五です", "上限は五です"),
        ] {
            assert_eq!(own_words(comment), own, "{comment}");
        }
    }

    #[test]
    fn a_remark_that_needs_its_review_around_it_is_slight() {
        assert!(["No.", "(if you change it, also change it here)"].into_iter().all(is_slight));
        assert!(!["Why 30?", "The vendor allows no more."].into_iter().any(is_slight));
    }

    #[test]
    fn a_comment_is_placed_by_its_line_and_those_above() {
        let text = "def read(sock):\n    check(sock)\n    return sock.wait(30)\n\ndef write(sock):\n    check(sock)\n    return sock.wait(30)\n";
        let source = Source::new(b"a.py", text.into());
        let place = |lines: &[&str], count, may_differ| {
            Lines::of(&source).place(&Quote::ending(lines, count), may_differ).map(|placed| placed.lines)
        };
        assert_eq!(place(&["def write(sock):", "check(sock)", "return sock.wait(30)"], 1, false), Some(6..7));
        assert_eq!(place(&["def read(sock):", "check(sock)", "return sock.wait(30)"], 2, false), Some(1..3));
        assert_eq!(place(&["check(sock)", "return sock.wait(30)"], 1, false), None, "it could be either");
        let earlier = ["def write(sock):", "check(sock)", "return sock.wait(5)"];
        assert_eq!([place(&earlier, 1, false), place(&earlier, 1, true)], [None, Some(6..7)]);
        assert_eq!(place(&["def write(sock):", "check(sock)", "log.flush_all()"], 1, true), None);
    }
}
