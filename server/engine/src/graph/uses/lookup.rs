//! The uses of one definition in one file, and how that file stands to it.

mod meaning;

use std::sync::Arc;

use bstr::ByteSlice;
use postil_syntax::{
    Definition, Imported, Mention, NameUse, Occurrence, Role, Source, Symbol, SymbolKind, is_distinctive,
};

use super::{Defined, Imports, Use, Users};
use crate::base::{Result, text};
use crate::graph::references::Sight;

const MAX_RIVALS_READ: usize = 8;

/// One definition, and what else has its name.
pub(super) struct Lookup<'a> {
    users: &'a Users<'a>,
    defined: Defined<'a>,
    definition: Definition,
    /// The last part of its owner's name.
    owner: Option<&'a str>,
    home: usize,
    /// The files that define something else by that name, which may include its own.
    rivals: Vec<usize>,
    /// The types that still have a member of that name, where those tell the uses of a renamed one apart.
    rival_owners: Option<Vec<String>>,
    /// It was renamed, and no file of the change has any use of the name left.
    is_name_given_up: bool,
    /// Few files have the name, so it is hardly a library's too.
    is_rare: bool,
    then: &'a Imports<'a>,
    now: &'a Imports<'a>,
}

/// How one file stands to the definition.
struct Standing {
    /// The language lets it use the name.
    sees: bool,
    /// It has the bare name by some tool's convention.
    is_lent: bool,
    /// It has ties to the definition's file, if only through another.
    is_near: bool,
    sees_rival: bool,
    knows_owner: bool,
    /// It names no other type that has such a member.
    knows_only_owner: bool,
    /// It has a type that extends another.
    is_heir: bool,
    /// A bare name is in scope there without an import that names it, or has one.
    has_bare_name: bool,
    imports_name: bool,
    /// Its import names the definition's very file, which has no such name to give any more.
    imports_in_vain: bool,
    /// It defines or imports something else by the name.
    has_its_own: bool,
}

impl Standing {
    fn has_ties(&self) -> bool {
        self.is_near || self.knows_owner
    }
}

/// The last part of each name of a type in some files that has a member called `name`.
fn owners_of(users: &Users, files: &[usize], name: &str) -> Result<Vec<String>> {
    let mut owners = Vec::new();
    for &at in files {
        let source = users.text_of(at)?;
        let members = source.outline().symbols.iter().filter(|own| own.short_name() == name);
        owners.extend(members.filter_map(|own| Some(own.owner()?.rsplit('.').next()?.to_owned())));
    }
    Ok(owners)
}

impl<'a> Lookup<'a> {
    pub(super) fn new(
        users: &'a Users<'a>,
        defined: Defined<'a>,
        home: usize,
        [then, now]: [&'a Imports<'a>; 2],
    ) -> Result<Self> {
        let (Defined { source, symbol, .. }, nodes) = (defined, &users.nodes);
        let (name, ecosystem) = (symbol.short_name(), nodes[home].ecosystem);
        let is_module =
            |owner: &str| source.outline().named(owner).iter().any(|own| own.kind == SymbolKind::Module);
        let is_member = !symbol.is_type() && symbol.owner().is_some_and(|owner| !is_module(owner));
        // A script without an extension may be in any language.
        let (mut rivals, is_script) = (Vec::new(), !defined.path.file_name().contains(&b'.'));
        for (at, node) in
            nodes.iter().enumerate().filter(|(_, node)| node.ecosystem == ecosystem || is_script)
        {
            let is_rival = |text: &Source, own: &Symbol| {
                own.short_name() == name
                    && own.kind != SymbolKind::Prototype
                    && !defined.is_left_behind(text, own)
                    && (at != home || !(own.name == symbol.name || own.owner() == Some(&symbol.name)))
            };
            let is_listed = node.facts.definitions.iter().any(|own| own.name == name);
            let must_read = at == home || (is_listed && ecosystem.has_headers());
            let has_rival = |text: Arc<Source>| text.outline().symbols.iter().any(|own| is_rival(&text, own));
            if if must_read { has_rival(users.text_of(at)?) } else { is_listed } {
                rivals.push(at);
            }
        }
        let definition = Definition { name: name.to_owned(), is_type: symbol.is_type(), is_member };
        let owner = symbol.owner().and_then(|owner| owner.rsplit('.').next());
        let has_use = |text: &Arc<Source>| {
            text.language().is_code() && text.occurrences(name).iter().any(|own| own.qualifier.is_some())
        };
        let is_name_given_up = is_member && defined.is_renamed && !users.edited.values().any(has_use);
        let is_rare = nodes.iter().filter(|node| node.mention(name).is_some()).count() <= 2;
        let may_tell =
            is_member && defined.is_renamed && is_distinctive(name) && rivals.len() <= MAX_RIVALS_READ;
        let rival_owners = may_tell.then(|| owners_of(users, &rivals, name)).transpose()?;
        Ok(Self {
            users,
            defined,
            definition,
            owner,
            home,
            rivals,
            rival_owners,
            is_name_given_up,
            is_rare,
            then,
            now,
        })
    }

    fn name_use<'m>(&'m self, user: usize, mention: &'m Mention, at: usize, sight: &Sight) -> NameUse<'m> {
        let nodes = &self.users.nodes;
        NameUse {
            mention,
            definition: &self.definition,
            is_imported: sight.imported.contains(&at),
            is_near: sight.near.contains(&at),
            is_in_same_folder: nodes[user].folder() == nodes[at].folder(),
        }
    }

    pub(super) fn uses_in(&self, user: usize) -> Result<Vec<Use>> {
        let (Defined { source: home_text, symbol, .. }, name) = (self.defined, &self.definition.name);
        let (node, home) = (&self.users.nodes[user], &self.users.nodes[self.home]);
        let can_use = user == self.home
            || ((!home_text.is_private(symbol) || home.ecosystem.shares_private(&home.name, &node.name))
                && (node.ecosystem == home.ecosystem || node.role == Role::Document)
                && (home.role != Role::Test || node.role == Role::Test));
        let Some(mention) = node.mention(name).filter(|_| can_use) else { return Ok(Vec::new()) };
        let source = self.users.text_of(user)?;
        let mut found = source.occurrences(name);
        let standing = self.standing(user, mention, &source, &found);
        found.retain(|own| !own.is_binding);
        let is_definition = |line: u32| {
            let mut named = source.outline().symbols.iter().filter(|own| own.short_name() == name);
            named.any(|own| {
                own.line == line
                    && own.kind != SymbolKind::Prototype
                    && !self.defined.is_left_behind(&source, own)
            })
        };
        let judge = |own: &Occurrence| match () {
            () if node.role == Role::Document => {
                (self.rivals.is_empty() && (is_distinctive(name) || self.is_owner(own))).then_some(true)
            }
            () if self.definition.is_member => self.means_member(own, &standing, user == self.home, &source),
            () => self.means_item(own, &standing, |module| self.is_foreign(user, &source, module)),
        };
        let to_use = |(own, is_sure): (&Occurrence, bool)| {
            // Any number of files may add to one namespace.
            let is_reopened = symbol.kind == SymbolKind::Module && !self.rivals.is_empty();
            let is_sure = is_sure && !is_reopened && (self.defined.is_renamed || !self.may_override());
            (!is_definition(own.line) || own.qualifier.as_deref() == Some("")).then(|| Use {
                symbol: symbol.name.clone(),
                path: node.path.clone(),
                line: own.line + 1,
                text: text::line(&postil_memory::redact(&source.line(own.line).to_str_lossy()), 160),
                is_sure,
                is_import: source.import_at(own.line).is_some(),
            })
        };
        let in_strings = self.in_strings(&source);
        let judged = found.iter().filter_map(|own| Some((own, judge(own)?)));
        let mut uses: Vec<Use> =
            judged.chain(in_strings.iter().map(|own| (own, true))).filter_map(to_use).collect();
        uses.sort_by_key(|own| own.line);
        uses.dedup_by_key(|own| own.line);
        Ok(uses)
    }

    /// Settings, messages and generated code name a definition too. Only a rename surely leaves them wrong.
    fn in_strings(&self, source: &Source) -> Vec<Occurrence> {
        let name = &self.definition.name;
        if !(self.defined.is_renamed && self.rivals.is_empty() && source.language().is_code()) {
            return Vec::new();
        }
        let mut found = source.occurrences_in_strings(name);
        let is_instance = |own: &Occurrence| {
            own.qualifier.as_deref().zip(self.owner).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
        };
        let is_in_module = |own: &Occurrence| own.qualifier.as_deref().is_some_and(|own| self.is_module(own));
        found.retain(|own| {
            self.is_owner(own)
                || (own.is_call && is_instance(own))
                || (is_distinctive(name) && (own.is_call || is_in_module(own)))
        });
        found
    }

    /// Whether a word is the name of the definition's file, or of its folder.
    fn is_module(&self, word: &str) -> bool {
        let mut parts = self.users.nodes[self.home].name.rsplit(['/', '.']).skip(1).take(2);
        !word.is_empty() && parts.any(|part| part == word)
    }

    fn standing(&self, user: usize, mention: &Mention, source: &Source, found: &[Occurrence]) -> Standing {
        let (nodes, is_home) = (&self.users.nodes, user == self.home);
        let (ecosystem, then, now) = (nodes[user].ecosystem, self.then.sight(user), self.now.sight(user));
        let own = self.name_use(user, mention, self.home, &then);
        let is_seen = |&rival: &usize| {
            let name = self.name_use(user, mention, rival, &now);
            // Its former file may pass it on.
            let is_passed_on =
                own.is_imported && self.now.sight(self.home).imported.contains(&rival) && self.passes_on();
            let needs_no_import = ecosystem.has_headers() || ecosystem.is_unmistakable(&name);
            rival == user || name.is_imported || ecosystem.sees(&name) || is_passed_on || needs_no_import
        };
        let import = found.iter().find_map(|own| source.import_at(own.line));
        let import = import.map(|lines| source.slice(&source.bytes_of(&lines)));
        let is_from_home = import.map(|statement| self.leads_home(user, statement));
        let knows = |name: &str| nodes[user].mention(name).is_some();
        let is_in_package = ecosystem.sees(&NameUse { is_imported: false, ..own });
        Standing {
            sees: is_home
                || ecosystem.sees(&own)
                || ecosystem.is_unmistakable(&own)
                || is_from_home == Some(true),
            is_lent: ecosystem.lends_names(&nodes[self.home].name, &nodes[user].name),
            is_near: is_home || own.is_imported || own.is_near || own.is_in_same_folder,
            sees_rival: self.rivals.iter().any(is_seen),
            knows_owner: is_home || self.owner.is_some_and(knows),
            knows_only_owner: self.owner.is_some_and(knows)
                && self.rival_owners.as_ref().is_some_and(|owners| !owners.iter().any(|own| knows(own))),
            is_heir: !nodes[user].facts.supertypes.is_empty(),
            has_bare_name: is_home || is_in_package || is_from_home == Some(true) || ecosystem.has_headers(),
            imports_name: is_from_home == Some(true),
            imports_in_vain: import
                .is_some_and(|statement| self.files_imported(user, statement).all(|&at| at == self.home))
                && is_from_home == Some(true)
                && !self.passes_on(),
            has_its_own: is_from_home == Some(false)
                || (!is_home && self.rivals.contains(&user))
                || (is_from_home.is_none()
                    && found.iter().any(|own| own.is_binding && !self.is_defining_line(is_home, own))),
        }
    }

    fn is_defining_line(&self, is_home: bool, occurrence: &Occurrence) -> bool {
        let text = self.users.text_of(self.home).ok().filter(|_| is_home);
        text.is_some_and(|text| {
            text.outline().named(&self.defined.symbol.name).iter().any(|own| own.line == occurrence.line)
        })
    }

    /// Whether the definition's file may give others a name that it does not define.
    fn passes_on(&self) -> bool {
        let has_star = |text: Arc<Source>| {
            ["import *", "export *", "::*"].iter().any(|star| text.bytes().contains_str(star))
        };
        self.users.nodes[self.home].mention(&self.definition.name).is_some()
            || self.users.text_of(self.home).is_ok_and(has_star)
    }

    /// Whether an import statement leads to the definition's file, at once or through one that passes it on.
    fn leads_home(&self, user: usize, statement: &[u8]) -> bool {
        let reaches = |&at: &usize| at == self.home || self.then.sight(at).imported.contains(&self.home);
        self.files_imported(user, statement).any(reaches) || self.points_home(user, statement)
    }

    /// For a statement that cannot be followed all the way: it names the definition's module, or takes an unusual name
    /// from the project.
    fn points_home(&self, user: usize, statement: &[u8]) -> bool {
        let text = statement.to_str_lossy();
        let parts: Vec<&str> =
            text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|own| !own.is_empty()).collect();
        let is_named = |pair: &[&str]| self.is_module(pair[0]) && pair[1] == self.definition.name;
        let is_ours =
            is_distinctive(&self.definition.name) && self.files_imported(user, statement).next().is_some();
        self.defined.is_renamed && self.rivals.is_empty() && (parts.windows(2).any(is_named) || is_ours)
    }

    fn files_imported(&self, user: usize, statement: &[u8]) -> impl Iterator<Item = &usize> {
        let is_spelled = move |import: &&Imported| {
            import
                .written
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .all(|part| statement.contains_str(part))
        };
        self.then.of(user).iter().filter(is_spelled).flat_map(|import| &import.files)
    }

    /// Whether a file has a module of some name from outside the project, though the definition's is called so too.
    fn is_foreign(&self, user: usize, source: &Source, module: &str) -> bool {
        let import = source.occurrences(module).iter().find_map(|own| source.import_at(own.line));
        import.is_some_and(|lines| !self.leads_home(user, source.slice(&source.bytes_of(&lines))))
    }

    /// Whether its owner extends a type of some library, which may have a member of this name too.
    fn may_override(&self) -> bool {
        let (Defined { source, symbol, .. }, nodes) = (self.defined, &self.users.nodes);
        let owners = symbol.owner().map(|owner| source.outline().named(owner)).unwrap_or_default();
        let is_ours = |name: &String| {
            nodes.iter().any(|node| node.facts.definitions.iter().any(|own| own.name == *name))
        };
        let is_extended =
            |name: &&String| owners.iter().any(|owner| source.line(owner.line).contains_str(name));
        // These say so at the definition, where `check` has seen it.
        !nodes[self.home].ecosystem.marks_overrides()
            && !symbol.short_name().starts_with('_')
            && nodes[self.home].facts.supertypes.iter().filter(is_extended).any(|name| !is_ours(name))
    }

    fn is_owner(&self, occurrence: &Occurrence) -> bool {
        self.owner.is_some() && occurrence.qualifier.as_deref() == self.owner
    }
}
