//! Which symbol continues one that a change took away.
//!
//! Only a symbol that the change brought can: one that was there before is a lookalike, however like.

use std::sync::Arc;

use postil_git::{Oid, RepoPath};
use postil_syntax::{Language, Shape, Source, Symbol, SymbolKind};

use super::symbols::LocatedSymbol;
use crate::base::Result;
use crate::index::Repo;
use crate::worktree::Version;

/// Below this many tokens, bodies are alike by chance.
const SMALL: usize = 20;
/// Two candidates whose scores are closer than this leave the symbol lost.
const CLEAR_LEAD: f32 = 0.03;

pub(super) struct Transition<'a> {
    pub repo: &'a Repo,
    pub before: Oid,
    pub after: Version,
}

struct Candidate {
    found: LocatedSymbol,
    similarity: f32,
    swaps_words: bool,
    /// In the symbol's own file, under whichever name that has now.
    is_at_home: bool,
}

pub(super) fn find(change: &Transition, old: &LocatedSymbol) -> Result<Option<LocatedSymbol>> {
    let shape = old.source.shape(&old.symbol);
    let paths = change.repo.changed_paths(change.before, change.after)?;
    let home = match change.repo.kind_in(change.after, &old.path)? {
        Some(_) => Some(old.path.clone()),
        None => change.repo.renamed_file(
            (&old.path, old.source.bytes()),
            &paths,
            change.after,
            Version::Tree(change.before),
        )?,
    };
    let at_home = candidates(change, old, &shape, home.as_slice(), true, |_| true)?;
    if let Some(same) = at_home
        .iter()
        .filter(|new| new.found.symbol.name == old.symbol.name)
        .max_by(|a, b| a.similarity.total_cmp(&b.similarity))
    {
        return Ok(Some(same.found.clone()));
    }
    let elsewhere: Vec<RepoPath> = paths.into_iter().filter(|path| Some(path) != home.as_ref()).collect();
    let words = longest_words(old);
    let shares_words = |text: &[u8]| {
        let has = |word: &[u8]| memchr::memmem::find(text, word).is_some();
        has(old.symbol.short_name().as_bytes())
            || words.iter().filter(|word| has(word)).count() * 2 > words.len()
    };
    let all = at_home.into_iter().chain(candidates(change, old, &shape, &elsewhere, false, shares_words)?);
    let mut scored: Vec<(f32, Candidate)> =
        all.filter_map(|new| Some((score(old, &shape, &new)?, new))).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let home_after = home.map(|path| change.repo.read(change.after, &path)).transpose()?.flatten();
    scored.retain(|(_, new)| !has_better_claimant(old, new, home_after.as_deref()));
    Ok(clear_winner(scored))
}

/// The same name and nearly the same code, anywhere that did not have it.
pub(super) fn find_namesake(change: &Transition, old: &LocatedSymbol) -> Result<Option<LocatedSymbol>> {
    let (shape, name) = (old.source.shape(&old.symbol), old.symbol.short_name());
    let paths = change.repo.changed_paths(change.before, change.after)?;
    let all = candidates(change, old, &shape, &paths, false, |text| {
        memchr::memmem::find(text, name.as_bytes()).is_some()
    })?;
    let mut namesakes = Vec::new();
    for new in all {
        let is_same = new.found.symbol.name == old.symbol.name
            && new.similarity >= if shape.token_count() < SMALL { 1.0 } else { 0.8 };
        if is_same && !had_under_former_name(change, &new.found)? {
            namesakes.push((new.similarity, new));
        }
    }
    namesakes.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(clear_winner(namesakes))
}

fn had_under_former_name(change: &Transition, new: &LocatedSymbol) -> Result<bool> {
    for name in change.repo.index()?.former_names(&new.path)? {
        if change
            .repo
            .read(Version::Tree(change.before), &name)?
            .is_some_and(|source| defines(&source, &new.symbol.name))
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn clear_winner(scored: Vec<(f32, Candidate)>) -> Option<LocatedSymbol> {
    let mut scored = scored.into_iter();
    let (best, winner) = scored.next()?;
    let is_overload = |other: &LocatedSymbol| {
        (&other.path, &other.symbol.name) == (&winner.found.path, &winner.found.symbol.name)
    };
    scored
        .all(|(score, other)| best - score >= CLEAR_LEAD || is_overload(&other.found))
        .then_some(winner.found)
}

fn defines(source: &Source, name: &str) -> bool {
    source.outline().symbols.iter().any(|symbol| symbol.name == name && symbol.kind != SymbolKind::Prototype)
}

/// The symbols of the right kind that `paths` gained.
fn candidates(
    change: &Transition,
    old: &LocatedSymbol,
    shape: &Shape,
    paths: &[RepoPath],
    is_at_home: bool,
    is_worth_parsing: impl Fn(&[u8]) -> bool,
) -> Result<Vec<Candidate>> {
    let (repo, mut found) = (change.repo, Vec::new());
    let is_kin = |path: &&RepoPath| {
        is_at_home || Language::of(path.file_name()).is_code() == old.source.language().is_code()
    };
    for path in paths.iter().filter(is_kin).take_while(|_| !repo.is_out_of_time()) {
        let Some(bytes) = repo.read_bytes(change.after, path)?.filter(|bytes| is_worth_parsing(bytes)) else {
            continue;
        };
        let source = repo.engine.source(path, bytes);
        let before = match repo.read(Version::Tree(change.before), path)? {
            None if is_at_home => Some(Arc::clone(&old.source)),
            before => before,
        };
        for symbol in source.outline().symbols.iter().filter(|symbol| symbol.kind == old.symbol.kind) {
            let is_itself = is_at_home && *path != old.path && symbol.name == old.symbol.name;
            if is_itself || before.as_ref().is_none_or(|before| !defines(before, &symbol.name)) {
                let new =
                    LocatedSymbol { path: path.clone(), source: Arc::clone(&source), symbol: symbol.clone() };
                let own = source.shape(symbol);
                found.push(Candidate {
                    similarity: shape.similarity(&own),
                    swaps_words: shape.swaps_words(&own),
                    found: new,
                    is_at_home,
                });
            }
        }
    }
    Ok(found)
}

/// `None` for a candidate that is not enough like the symbol. The more else is the same, the less code need be.
fn score(old: &LocatedSymbol, shape: &Shape, new: &Candidate) -> Option<f32> {
    let symbol = &new.found.symbol;
    let is_small = shape.token_count() < SMALL;
    let in_same_spot = new.is_at_home
        && neighbours(old).iter().zip(neighbours(&new.found)).filter(|(a, b)| *a == b).count() > 0;
    // `is_admin` and `is_guest` differ in one word, and that word is all that they mean.
    let names = [&old.symbol, symbol].map(|symbol| symbol.short_name().to_lowercase());
    let extends_name = names[0] != names[1] && (names[0].contains(&names[1]) || names[1].contains(&names[0]));
    if shape.token_count() < SMALL + SMALL / 4
        && new.swaps_words
        && symbol.name != old.symbol.name
        && !extends_name
    {
        return None;
    }
    let (least, bonus) =
        match (symbol.name == old.symbol.name, symbol.short_name() == old.symbol.short_name()) {
            (true, _) => (0.35, 0.3),
            (_, true) if is_small && !shares_siblings(old, &new.found) => return None,
            (_, true) if new.is_at_home => (0.5, 0.2),
            (_, true) => (if is_small { 0.9 } else { 0.55 }, 0.15),
            _ if in_same_spot => (if is_small { 0.7 } else { 0.6 }, 0.1),
            _ if new.is_at_home => (if is_small { 0.95 } else { 0.7 }, 0.05),
            _ if shape.token_count() * 2 < SMALL => return None,
            _ => (if is_small { 1.0 } else { 0.75 }, 0.0),
        };
    let tie_break = 0.04
        * (f32::from(in_same_spot) + f32::from(new.found.path.file_name() == old.path.file_name()))
        + 0.1 * name_similarity(&old.symbol, symbol);
    (new.similarity >= least).then_some(new.similarity + bonus + tie_break)
}

/// For a method: whether most of its class's other members came along, so that it is the same class.
fn shares_siblings(old: &LocatedSymbol, new: &LocatedSymbol) -> bool {
    let members = |found: &LocatedSymbol| -> Vec<String> {
        let Some((owner, own)) = found.symbol.name.rsplit_once('.') else { return Vec::new() };
        let inside = found.source.outline().symbols.iter().filter_map(|symbol| symbol.name.rsplit_once('.'));
        inside
            .filter(|&(other, name)| other == owner && name != own)
            .map(|(_, name)| name.to_owned())
            .collect()
    };
    let (before, after) = (members(old), members(new));
    after.iter().filter(|name| before.contains(name)).count() * 2 >= before.len().min(after.len())
}

/// The share of their qualified names' letter pairs that two symbols have in common.
fn name_similarity(a: &Symbol, b: &Symbol) -> f32 {
    let (a, b) = (a.name.to_lowercase(), b.name.to_lowercase());
    let shared =
        a.as_bytes().windows(2).filter(|pair| memchr::memmem::find(b.as_bytes(), pair).is_some()).count();
    shared as f32 / a.len().max(b.len()).max(1) as f32
}

/// The short names of the symbols just before and after, outside it.
fn neighbours(found: &LocatedSymbol) -> [Option<&str>; 2] {
    let (symbols, own) = (&found.source.outline().symbols, &found.symbol.bytes);
    let before = symbols.iter().rfind(|other| other.bytes.end <= own.start);
    [before, symbols.iter().find(|other| other.bytes.start >= own.end)]
        .map(|other| other.map(Symbol::short_name))
}

/// Another symbol left the same file in this change, and the candidate is rather that one.
fn has_better_claimant(old: &LocatedSymbol, new: &Candidate, home_after: Option<&Source>) -> bool {
    let (symbol, new_shape) = (&new.found.symbol, new.found.source.shape(&new.found.symbol));
    let claim = |other: &Symbol, similarity: f32| {
        similarity
            + f32::from(other.name == symbol.name)
            + 0.2 * f32::from(other.short_name() == symbol.short_name())
    };
    let others = old
        .source
        .outline()
        .symbols
        .iter()
        .filter(|other| other.kind == old.symbol.kind && other.name != old.symbol.name);
    let mut departed = others.filter(|other| home_after.is_none_or(|source| !defines(source, &other.name)));
    departed.any(|other| {
        claim(other, old.source.shape(other).similarity(&new_shape))
            > claim(&old.symbol, new.similarity) + CLEAR_LEAD
    })
}

/// A few of the symbol's longest words, to pass over files that cannot hold it without parsing them.
fn longest_words(old: &LocatedSymbol) -> Vec<&[u8]> {
    let mut words: Vec<&[u8]> = old
        .source
        .slice(&old.symbol.bytes)
        .split(|byte| !(byte.is_ascii_alphanumeric() || *byte == b'_'))
        .collect();
    words.retain(|word| *word != old.symbol.short_name().as_bytes());
    words.sort_by_key(|word| (std::cmp::Reverse(word.len()), *word));
    words.dedup();
    words.truncate(9);
    words
}
