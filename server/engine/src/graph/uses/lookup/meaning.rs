//! Whether one occurrence of a name means the definition, and how surely.

use bstr::ByteSlice;
use postil_syntax::{Definition, Occurrence, Role, Source, is_distinctive};

use super::{Lookup, Standing};
use crate::base::words;

const SELVES: &[&str] = &["self", "this", "cls", "Self", "static"];

impl Lookup<'_> {
    /// For a function, type or constant that belongs to no type. `Some(true)` if it is sure, and `None` for no use.
    pub(super) fn means_item(
        &self,
        occurrence: &Occurrence,
        standing: &Standing,
        is_foreign: impl Fn(&str) -> bool,
    ) -> Option<bool> {
        let Definition { name, is_type, .. } = &self.definition;
        let is_meant = match occurrence.qualifier.as_deref() {
            Some(qualifier) => {
                let is_alias = is_distinctive(name) && self.rivals.is_empty();
                let is_relative = matches!(qualifier, "super" | "crate");
                self.is_owner(occurrence)
                    || (self.is_module(qualifier)
                        && (standing.is_near || standing.sees)
                        && !is_foreign(qualifier))
                    || (is_alias && standing.sees)
                    // An object may hand a function on as its method.
                    || (is_alias && self.defined.is_renamed && occurrence.is_call && self.is_rare)
                    || (is_relative && (standing.imports_name || (*is_type && standing.sees)))
            }
            None => {
                // A plain word that is not called is most often a variable.
                let stands_out =
                    occurrence.is_call || name.starts_with(char::is_uppercase) || standing.imports_name;
                let is_meant = is_distinctive(name) || *is_type || (standing.has_bare_name && stands_out);
                let is_mixed_in = self.users.nodes[self.home].ecosystem.has_mixins()
                    && self.defined.is_renamed
                    && self.owner.is_some()
                    && self.rivals.is_empty()
                    && (standing.knows_owner || (self.is_rare && occurrence.is_call));
                ((is_meant && (standing.sees || standing.is_lent)) || is_mixed_in) && !standing.has_its_own
            }
        };
        let is_file_of = |at: usize| {
            self.users.nodes[at].name.rsplit(['/', '.']).nth(1) == occurrence.qualifier.as_deref()
        };
        let is_spelled_out = self.is_owner(occurrence)
            || (standing.imports_in_vain && occurrence.qualifier.is_none())
            || (is_file_of(self.home) && !self.rivals.iter().copied().any(is_file_of));
        let may_be_built_in = occurrence.qualifier.is_none()
            && !(standing.imports_name || self.defined.is_renamed)
            && self.users.nodes[self.home].ecosystem.has_built_in(name);
        is_meant.then_some(
            !(standing.sees_rival || may_be_built_in) || (is_spelled_out && self.defined.is_renamed),
        )
    }

    /// As [`Self::means_item`], for a method or a field.
    pub(super) fn means_member(
        &self,
        occurrence: &Occurrence,
        standing: &Standing,
        is_home: bool,
        source: &Source,
    ) -> Option<bool> {
        let (name, owner) = (&self.definition.name, self.owner.unwrap_or_default());
        let receiver = occurrence.qualifier.as_deref();
        let is_on_self = receiver.is_none_or(|receiver| SELVES.contains(&receiver));
        // A type may get methods in other files too.
        let is_inside = is_on_self
            && (is_home || (standing.is_near && standing.knows_owner && !standing.has_its_own))
            && source
                .outline()
                .at_line(occurrence.line)
                .is_some_and(|own| own.owner() == self.defined.symbol.owner());
        let nodes = &self.users.nodes;
        // Tests are often named after what they call.
        let is_mere_test = |&rival: &usize| {
            self.defined.is_renamed && !is_on_self && nodes[rival].role == Role::Test && rival != self.home
        };
        let is_unique = self.rivals.iter().all(is_mere_test);
        let word_count = words::every_stem(name).len();
        if self.is_owner(occurrence) || (is_inside && (receiver.is_some() || occurrence.is_call)) {
            // With a rival about, it may be inherited now.
            let may_inherit = !nodes[self.home].facts.supertypes.is_empty();
            let is_spelled_out = self.is_owner(occurrence) && self.defined.is_renamed;
            return Some(is_unique || is_spelled_out || !(may_inherit || standing.sees_rival));
        }
        if !is_on_self
            && standing.has_ties()
            && self.defined.receivers.iter().any(|own| Some(&**own) == receiver)
        {
            return Some(true);
        }
        let is_imported_bare = || source.bytes().contains_str(format!(".{owner}.*")) && !standing.has_its_own;
        if receiver.is_none() && occurrence.is_call && is_imported_bare() {
            return Some(is_unique);
        }
        if receiver.is_none() && (standing.has_its_own || !is_distinctive(name)) {
            return None;
        }
        let noun = receiver.and_then(|receiver| words::stems(receiver).pop());
        let is_named_after = |name: &str| noun.as_ref().is_some_and(|noun| words::stems(name).contains(noun));
        let is_named_after_owner =
            is_named_after(owner) || receiver.is_some_and(|own| is_initials(own, owner));
        let is_of_owner =
            !is_on_self && receiver.is_some_and(|receiver| is_declared_as(source, receiver, owner));
        let has_ties = standing.has_ties();
        // A call on itself of a method that no type here defines any more.
        let is_inherited = is_on_self && receiver.is_some() && occurrence.is_call && standing.is_heir;
        let is_plainly_meant = is_distinctive(name)
            || is_named_after_owner
            || (self.is_name_given_up && (!is_on_self || is_inherited));
        let is_sure = match is_unique {
            true => {
                word_count >= 3
                    || (word_count == 2 && self.is_name_given_up && self.is_rare && occurrence.is_call)
                    || is_of_owner
                    || (has_ties && is_plainly_meant)
                    || (self.defined.is_renamed && is_named_after_owner)
            }
            false => {
                let fits_rival = |&at: &usize| at == self.home || is_named_after(&nodes[at].name);
                let is_by_name =
                    is_named_after_owner && occurrence.is_call && !self.rivals.iter().any(fits_rival);
                // No other definition can be the owner's, by inheritance or as an overload.
                let is_all_it_had =
                    nodes[self.home].facts.supertypes.is_empty() && !self.rivals.contains(&self.home);
                self.defined.is_renamed
                    && ((is_of_owner && (self.is_name_given_up || is_all_it_had))
                        || is_by_name
                        || (standing.knows_only_owner && occurrence.is_call && !is_on_self))
            }
        };
        // A mock has the methods of what it stands for, which other tests call on the real thing.
        let may_be_mock = nodes[self.home].role == Role::Test && !self.defined.is_renamed;
        let is_sure = is_sure && (standing.knows_owner || !may_be_mock);
        let is_likely = match is_on_self {
            true => is_unique && standing.knows_owner,
            false => {
                is_of_owner
                    || is_named_after_owner
                    || (is_unique && standing.knows_owner)
                    || (has_ties && is_distinctive(name))
            }
        };
        (is_sure || (is_likely && occurrence.is_call)).then_some(is_sure)
    }
}

/// As `paf` is of `PubAckFuture`. Fewer letters agree by chance.
fn is_initials(variable: &str, type_name: &str) -> bool {
    let initials =
        type_name.chars().filter(char::is_ascii_uppercase).map(|letter| letter.to_ascii_lowercase());
    variable.len() >= 3 && variable.chars().eq(initials)
}

/// Whether a variable's name stands right beside a type's, as in `Cart cart`, `cart: &shop::Cart` or `cart = new Cart(`.
fn is_declared_as(source: &Source, variable: &str, type_name: &str) -> bool {
    let is_pair = |line: u32| {
        let words: Vec<String> =
            source.words_on(line).filter(|word| !matches!(&**word, "new" | "mut")).collect();
        let is_qualified = |module: &str| {
            [".", "::"].iter().any(|dot| source.line(line).contains_str(format!("{module}{dot}{type_name}")))
        };
        words.windows(2).any(|pair| pair == [variable, type_name] || pair == [type_name, variable])
            || words
                .windows(3)
                .any(|three| three[0] == variable && three[2] == type_name && is_qualified(&three[1]))
    };
    let mut places =
        source.bytes().find_iter(type_name).map(|at| source.lines_of(&(at as u32..at as u32 + 1)).start);
    !variable.is_empty() && places.any(is_pair)
}
