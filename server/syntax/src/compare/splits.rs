//! Finds an old line that was dealt out over several new ones, as `from a import b, c` is into two imports.

use super::align::{Aligner, Kinship, Link};
use crate::lexer::{Class, Token};

/// Every old line is tried against every new one.
const MAX_PAIRS: usize = 100_000;

impl Aligner<'_> {
    pub(super) fn find_splits(&mut self) {
        if !self.has_open_lines() || self.old_side.lines().len() * self.lines.len() > MAX_PAIRS {
            return;
        }
        for line in self.old_side.lines() {
            let place =
                self.old_side.at(self.old_side.source.tokens_on(self.old_side.layer, &(line..line + 1)));
            let old = place.tokens();
            let is_part = |&index: &usize| {
                let (new, mut rest) = (self.line_tokens(index), old.iter());
                self.lines[index]
                    .link
                    .as_ref()
                    .is_none_or(|link| !link.has_moved && link.place.lines() == (line..line + 1))
                    && new.len() < old.len()
                    && new[0].hash == old[0].hash
                    && new.iter().all(|token| rest.any(|other| other.hash == token.hash))
            };
            let parts: Vec<usize> = (0..self.lines.len()).filter(is_part).collect();
            let survives = |word: &Token| {
                parts.iter().any(|&index| self.line_tokens(index).iter().any(|token| token.hash == word.hash))
            };
            if parts.len() > 1 && old.iter().filter(|token| token.class == Class::Word).all(survives) {
                for index in parts {
                    let within = self.old_side.clone();
                    self.link(
                        index,
                        Link { place: place.clone(), within, kinship: Kinship::Split, has_moved: false },
                    );
                }
            }
        }
    }
}
