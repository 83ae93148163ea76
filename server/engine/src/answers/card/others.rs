//! The other code that an edit all but surely concerns.

use std::ops::Range;
use std::sync::Arc;

use postil_git::RepoPath;
use postil_syntax::{Break, Source};

use super::{CardItem, Planned};
use crate::answers::impact::{callers_of_signatures, twins_of};
use crate::base::{Result, paths};
use crate::graph::subject_of;
use crate::history::{Effort, LEAST_CHANCE, likely_partners};
use crate::index::{CodeIndex, Repo};
use crate::sessions::is_like_head;

/// An edit that lengthens its file by this many lines is taken to add behaviour, or a test of it.
const NEW_BEHAVIOUR_LINES: u32 = 3;
const MAX_PARTNERS: usize = 2;
/// Finding twins takes a parse of the whole file.
const MAX_TWIN_FILE_BYTES: usize = 100 << 10;

/// The callers of a changed signature, and apart from them the twins, the test and the partners.
pub(super) fn other_code(
    planned: &Planned,
    source: &Arc<Source>,
    edited: &[Range<u32>],
) -> Result<(Vec<CardItem>, Vec<CardItem>)> {
    let Planned { repo, path, change, .. } = *planned;
    let mut callers = Vec::new();
    if let Some(file) = change.files.first().filter(|file| file.may_break(|kind| *kind == Break::Signature)) {
        callers = callers_of_signatures(&CodeIndex::as_it_stands(repo), path, &file.before, &file.after)?;
    }
    let mut named: Vec<RepoPath> = callers.iter().map(|own| own.path.clone()).collect();
    let mut items = Vec::new();
    if source.bytes().len() <= MAX_TWIN_FILE_BYTES && source.language().is_code() {
        let symbols = edited.iter().filter_map(|lines| source.outline().at_line(lines.start));
        let symbols: Vec<String> = symbols.map(|symbol| symbol.name.clone()).collect();
        // A twin file is a partner like any other.
        for twin in
            twins_of(repo, path, &symbols, Effort::Quick)?.into_iter().filter(|twin| twin.symbol.is_some())
        {
            let is_edited =
                twin.path == *path && twin.symbol.as_ref().is_some_and(|own| symbols.contains(own));
            if !is_edited {
                named.push(twin.path.clone());
                items.push(CardItem::Twin(twin));
            }
        }
    }
    let adds_behaviour = change
        .files
        .iter()
        .any(|file| file.after.line_count() >= file.before.line_count() + NEW_BEHAVIOUR_LINES);
    items.extend(partners(repo, path, adds_behaviour, &named)?);
    let callers = callers.chunk_by(|a, b| a.symbol == b.symbol).map(|uses| CardItem::Callers(uses.to_vec()));
    Ok((callers.collect(), items))
}

/// The chance by history alone from which a partner changes about as often as not. New behaviour and its test come
/// together, while a small edit to either mostly comes alone. A pair is a test and the code that it is named after.
fn least_chance(is_pair: bool, edits_test: bool, adds_behaviour: bool) -> f32 {
    match (is_pair, edits_test, adds_behaviour) {
        (true, _, true) => LEAST_CHANCE,
        (true, _, false) | (false, true, false) => 0.7,
        (false, ..) => 0.55,
    }
}

/// Without those that are `named` already, or have been edited.
fn partners(repo: &Repo, path: &RepoPath, adds_behaviour: bool, named: &[RepoPath]) -> Result<Vec<CardItem>> {
    let (subject, mut tests, mut others) = (subject_of(&path.to_string()), Vec::new(), Vec::new());
    for (other, chance) in likely_partners(repo, path)? {
        let is_pair =
            paths::is_test(&other) != paths::is_test(path) && subject_of(&other.to_string()) == subject;
        let is_likely = chance >= least_chance(is_pair, paths::is_test(path), adds_behaviour);
        if is_likely && !named.contains(&other) && !paths::is_lock_file(&other) && is_like_head(repo, &other)?
        {
            if paths::is_test(&other) { tests.push(other) } else { others.push(other) }
        }
    }
    let tests = tests.into_iter().take(1).map(CardItem::Test);
    Ok(tests.chain(others.into_iter().take(MAX_PARTNERS).map(CardItem::Partner)).collect())
}
