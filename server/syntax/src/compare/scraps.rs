//! Links lines that say too little to be known by themselves, such as `self,` or `}`, by where they stand.

use super::align::{Aligner, Kinship, Link};
use super::pool::Place;
use crate::lexer::{self, Class, Token};

/// How many lines away a linked neighbour may be.
const REACH: usize = 40;

fn depth_change(token: &Token) -> i32 {
    match token.class {
        Class::Mark(b'(' | b'[' | b'{') => 1,
        Class::Mark(b')' | b']' | b'}') => -1,
        _ => 0,
    }
}

impl Aligner<'_> {
    /// Finds what is left of an old line that was wrapped, beside the lines that its neighbours came from.
    pub(super) fn find_scraps(&mut self) {
        for index in 0..self.lines.len() {
            if let Some(link) = self.lines[index].link.is_none().then(|| self.link_of_scrap(index)).flatten()
            {
                self.link(index, link);
            }
        }
    }

    fn link_of_scrap(&self, index: usize) -> Option<Link> {
        let own = self.line_tokens(index);
        let is_listed = self.new.line(self.lines[index].number).trim_ascii_end().ends_with(b",");
        // A bracket that stands apart only groups; one that touches a name calls it.
        let is_grouping =
            |last: &Token| depth_change(last) > 0 && self.new.bytes()[..last.start as usize].ends_with(b" ");
        let find = |wanted: &[Token], kinship: Kinship| {
            let place = self.place_of_scrap(index, wanted, is_listed)?;
            Some(Link { place, within: self.old_side.clone(), kinship, has_moved: false })
        };
        match own {
            [rest @ .., last] if is_grouping(last) => find(rest, Kinship::Split),
            // A parameter may have gained a type.
            [_, colon, ..] if is_listed && colon.class == Class::Mark(b':') => {
                find(own, Kinship::Split).or_else(|| find(&own[..1], Kinship::Edited))
            }
            _ if is_listed => find(own, Kinship::Split),
            _ => None,
        }
    }

    fn place_of_scrap(&self, index: usize, wanted: &[Token], is_listed: bool) -> Option<Place> {
        let old = &self.old_side;
        wanted.iter().find(|token| token.class == Class::Word)?;
        let in_place = |other: usize| self.lines[other].link.as_ref().filter(|link| !link.has_moved);
        let next = match (index.saturating_sub(REACH)..index).rev().find_map(in_place) {
            Some(link) => link.place.range.end,
            None => Some(old.range.start).filter(|_| index == 0)?,
        };
        let tokens = old.source.tokens(old.layer);
        // After the last item of a list that was sorted, the rest are before it.
        let lines =
            [Some(next), next.checked_sub(1)].into_iter().flatten().filter(|at| old.range.contains(at));
        lines.map(|at| tokens[at].line).find_map(|line| {
            let on_line = old.source.tokens_on(old.layer, &(line..line + 1));
            let places = tokens[on_line.clone()].windows(wanted.len()).zip(on_line.clone());
            let is_item = |place: &Place| {
                let (first, last) = (&tokens[place.range.start], &tokens[place.range.end - 1]);
                let before = old.source.bytes()[..first.start as usize].trim_ascii_end();
                let after = old.source.bytes()[last.end as usize..].trim_ascii_start();
                let opens =
                    place.range.start == on_line.start || matches!(before, [.., b',' | b'(' | b'[' | b'{']);
                opens && (!is_listed || matches!(after, [b',' | b')' | b']' | b'}', ..]))
            };
            places
                .filter(|(found, _)| lexer::same(found, wanted))
                .map(|(_, start)| old.at(start..start + wanted.len()))
                .find(|place| self.is_free(place) && is_item(place))
        })
    }

    /// A line of closing brackets goes with the line that opens them, if that was only wrapped.
    pub(super) fn find_closers(&mut self) {
        let mut open: Vec<usize> = Vec::new();
        for index in 0..self.lines.len() {
            let (mut opener, tokens) = (None, self.line_tokens(index));
            for token in tokens {
                match depth_change(token) {
                    1 => open.push(index),
                    -1 => opener = open.pop(),
                    _ => {}
                }
            }
            let is_closer = tokens.iter().all(|token| depth_change(token) < 0);
            let is_wrapped = |link: &Link| match link.kinship {
                Kinship::Intact => !link.place.is_whole_lines(),
                kinship => kinship == Kinship::Split,
            };
            let is_open = self.lines[index].link.as_ref().is_none_or(|own| own.kinship == Kinship::Edited);
            let link = opener.and_then(|opener| self.lines[opener].link.clone()).filter(is_wrapped);
            if let Some(link) = link.filter(|_| is_closer && is_open) {
                self.lines[index].link = Some(Link { kinship: Kinship::Split, ..link });
            }
        }
    }
}
