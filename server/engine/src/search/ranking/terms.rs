//! Signals from the words that files share with the query, as the index has them.

use std::collections::BTreeMap;

use super::{Files, Ranked, scale};
use crate::base::paths::Traits;
use crate::base::{Overlap, Result, words};
use crate::index::{FileText, Repo};
use crate::search::query::Query;
use crate::search::signals::Field;

/// Of a report's terms, the rarest are looked up, until this many or until they have this many files between them.
const MAX_TERMS: usize = 400;
const MAX_POSTINGS: u32 = 50_000;
const MAX_COUNTED: usize = 2000;
/// A message is looked for in pieces of this many terms, since parts of it are filled in when it is printed.
const WINDOW: usize = 4;
const MAX_WINDOWS: usize = 6;
/// A phrase that more files have than this is an idiom, not a quotation.
const MAX_QUOTING: usize = 8;

/// A term that is looked for.
#[derive(Default)]
pub(super) struct Sought {
    pub in_title: bool,
    /// Its weight in all of a report, and in its sentences alone.
    pub in_text: f32,
    pub in_prose: f32,
    pub rarity: f32,
}

pub(super) type SoughtTerms = BTreeMap<String, Sought>;

#[tracing::instrument(name = "terms", level = "debug", skip_all)]
pub(super) fn add(repo: &Repo, query: &Query, files: &mut Files) -> Result<SoughtTerms> {
    let (index, total) = (repo.index()?, files.all.len() as f32);
    let mut sought = chosen_terms(repo, query, total)?;
    let fields: [(FileText, Field, Field); 3] = [
        (FileText::Path, |s| &mut s.path, |s| &mut s.text_path),
        (FileText::Symbols, |s| &mut s.symbols, |s| &mut s.text_symbols),
        (FileText::Content, |s| &mut s.content, |s| &mut s.text_content),
    ];
    let mut held: Vec<Vec<&str>> = vec![Vec::new(); files.all.len()];
    for (term, own) in &mut sought {
        for (text, of_title, of_text) in fields {
            let (found, is_content) = (index.documents_with(text, term)?, matches!(text, FileText::Content));
            own.rarity = (1.0 + total / found.hits.len().max(1) as f32).ln();
            for &hits in &found.hits {
                let Some(&at) = files.by_id.get(&hits.row) else { continue };
                let Ranked { document, signals, .. } = &mut files.all[at];
                let score = found.bm25(hits, document.words_in(text));
                *of_title(signals) += score * f32::from(own.in_title);
                *of_text(signals) += score * own.in_text;
                signals.prose_content += score * own.in_prose * f32::from(is_content);
                signals.prose_rare += own.rarity * own.rarity * own.in_prose.sqrt() * f32::from(is_content);
                // BM25 in FTS5 gives nothing for a word that half the files have, and lets one repeated word stand in for many.
                if is_content && own.in_title {
                    held[at].push(term);
                    signals.rare_terms += own.rarity * own.rarity;
                }
            }
        }
    }
    for (file, held) in files.all.iter_mut().zip(held).filter(|(_, held)| !held.is_empty()) {
        file.signals.coverage = query.plain_coverage(|term| held.contains(&term));
        file.held = query.weighted_coverage(|term| held.contains(&term));
    }
    add_names(query, &sought, &mut files.all);
    add_quotations(repo, query, files)?;
    fields.iter().for_each(|&(_, of_title, _)| scale(&mut files.all, of_title));
    scale(&mut files.all, |s| &mut s.rare_terms);
    if query.is_report() {
        let of_text = fields.map(|(.., of_text)| of_text).into_iter();
        scale_by_product(
            &mut files.all,
            of_text.chain([(|s| &mut s.prose_content) as Field, |s| &mut s.prose_rare]),
        );
    }
    Ok(sought)
}

fn chosen_terms(repo: &Repo, query: &Query, total: f32) -> Result<SoughtTerms> {
    // A word that is said again counts for less each time.
    let weight = |count: u32| 6.0 * count as f32 / (5.0 + count as f32);
    let mut counts: Vec<_> =
        query.clues.counts.iter().filter(|(term, _)| term.contains(char::is_alphabetic)).collect();
    counts.sort_by_key(|(_, counts)| std::cmp::Reverse((counts.1, counts.0)));
    let mut known = Vec::new();
    for (term, &(all, in_prose)) in counts.into_iter().take(MAX_COUNTED) {
        let holders = repo.index()?.count_documents_with(term)?;
        let own = Sought { in_text: weight(all), in_prose: weight(in_prose), ..Sought::default() };
        known
            .extend((holders > 0).then(|| (own.in_text * (total / holders as f32).ln(), holders, term, own)));
    }
    known.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut sought, mut postings) = (SoughtTerms::new(), 0);
    for (_, holders, term, own) in known.into_iter().take(MAX_TERMS) {
        if postings + holders <= MAX_POSTINGS {
            postings += holders;
            sought.insert(term.clone(), own);
        }
    }
    query.terms().into_iter().for_each(|term| sought.entry(term.to_owned()).or_default().in_title = true);
    Ok(sought)
}

/// How much of a file's name, and of its folder's, the query has.
fn add_names(query: &Query, sought: &SoughtTerms, files: &mut [Ranked]) {
    let (terms, scope) = (query.terms(), &query.clues.scope);
    for Ranked { document, signals, .. } in
        files.iter_mut().filter(|file| file.signals.path + file.signals.text_path > 0.0)
    {
        let name = String::from_utf8_lossy(document.path.file_name());
        let name = words::stems(name.trim_start_matches('.').split('.').next().unwrap_or_default());
        let folder = words::stems(&String::from_utf8_lossy(document.path.parent().file_name()));
        signals.name_covered = Overlap::of(&name, &terms).share();
        signals.folder_covered = Overlap::of(&folder, &terms).share();
        let in_text = name.iter().filter_map(|stem| sought.get(stem)).map(|own| own.in_text.sqrt() / 2.0);
        signals.text_name = in_text.sum::<f32>() / name.len().max(1) as f32;
        if !scope.is_empty() {
            signals.scope =
                Overlap::of(scope, &words::stems(&document.path.to_string()).into_iter().collect()).share();
        }
    }
}

/// The index keeps the order of words, so it can tell which files have a message.
fn add_quotations(repo: &Repo, query: &Query, files: &mut Files) -> Result<()> {
    for message in &query.clues.messages {
        let indexed = words::indexed(message, false);
        let terms: Vec<&str> = indexed.split_whitespace().collect();
        if terms.len() < WINDOW - 1 || message.split_whitespace().count() < 3 {
            continue;
        }
        let windows: Vec<&[&str]> = terms.windows(WINDOW.min(terms.len())).collect();
        let tried: Vec<_> = windows.iter().step_by(windows.len().div_ceil(MAX_WINDOWS)).collect();
        let mut shares: BTreeMap<u32, f32> = BTreeMap::new();
        for window in &tried {
            let holders = repo.index()?.documents_saying(window)?;
            for &id in holders.iter().filter(|_| holders.len() <= MAX_QUOTING) {
                *shares.entry(id).or_default() += 1.0 / tried.len() as f32;
            }
        }
        for (&id, share) in &shares {
            let Some(&at) = files.by_id.get(&id) else { continue };
            let file = &mut files.all[at];
            file.signals.quoted = file.signals.quoted.max(share.sqrt() / (shares.len() as f32).sqrt());
            // It is made to be read, which shows whether it really has the words so.
            file.is_quoted = !query.is_report() && *share >= 0.3;
        }
    }
    Ok(())
}

/// Tests and documents are written in a report's own terms, so the best of the product's files sets the scale.
fn scale_by_product(files: &mut [Ranked], fields: impl Iterator<Item = Field>) {
    let is_product =
        |file: &Ranked| file.document.traits.has(Traits::PROGRAM) && !file.document.traits.has(Traits::ASIDE);
    let products: Vec<usize> = (0..files.len()).filter(|&at| is_product(&files[at])).collect();
    for field in fields {
        let best = products.iter().map(|&at| *field(&mut files[at].signals)).fold(1.0, f32::max);
        for value in files.iter_mut().map(|file| field(&mut file.signals)) {
            *value = (*value / best).min(1.5);
        }
    }
}
