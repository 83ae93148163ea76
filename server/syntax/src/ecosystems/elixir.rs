//! Elixir.

use tree_sitter::Node;

use super::Rules;
use crate::SymbolKind::{self, Function, Module};
use crate::definitions::Role::Custom;
use crate::definitions::{child_of_kind, written};
use crate::dialect::{Dialect, HASHES};
use crate::facts::Word;
use crate::facts::imports::{expand, text};
use crate::manifests::{Manifest, each_after};
use crate::project::{Project, ProjectFile};
use crate::{Ecosystem, Language, Source};

pub(super) static RULES: Rules = Rules {
    languages: &[Language::code(
        "Elixir",
        Ecosystem::Elixir,
        &["ex", "exs"],
        &DIALECT,
        || tree_sitter_elixir::LANGUAGE.into(),
        &[("call", Custom(definition))],
    )
    .formerly(&HASHES)],
    manifests: &[Manifest::read("mix.exs", "Elixir (Mix)", |text| each_after(text, "  {:"))],
    imports,
    imported_file,
    is_private: |source, symbol| {
        let line = source.line(symbol.line).trim_ascii_start();
        line.starts_with(b"defp ") || line.starts_with(b"defmacrop ")
    },
    // Every use of a module counts as an import already.
    is_unmistakable: |_| false,
    has_facades: false,
    has_marked_names: true,
    ..Rules::USUAL
};

const DIALECT: Dialect = Dialect { long_quotes: &["\"\"\"", "'''"], quotes_are_style: false, ..HASHES };

/// To the grammar, `def` is a call like any other.
fn definition(call: Node, source: &Source) -> Option<(SymbolKind, String)> {
    let kind = match &source.bytes()[call.child_by_field_name("target")?.byte_range()] {
        b"defmodule" | b"defprotocol" | b"defimpl" => Module,
        b"def" | b"defp" | b"defmacro" | b"defmacrop" | b"defguard" | b"defguardp" | b"defdelegate" => {
            Function
        }
        _ => return None,
    };
    let head = child_of_kind(call, "arguments")?.named_child(0)?;
    // `name(arguments) when guard`
    let head = head.child_by_field_name("left").unwrap_or(head);
    let name = head.child_by_field_name("target").unwrap_or(head);
    matches!(name.kind(), "alias" | "identifier").then(|| (kind, written(name, source)))
}

/// A module is used by its full name, with no import, so each such name counts as one.
fn imports(_: &Source, words: &[Word]) -> Vec<String> {
    let mut found = Vec::new();
    for word in words.iter().filter(|word| !word.before.ends_with(b".")) {
        let (first, lead) = (word.name(), word.lead());
        if !first.starts_with(char::is_uppercase) || lead == b"defmodule" {
            continue;
        }
        let length =
            word.after.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"._".contains(byte)).count();
        let (rest, after) = word.after.split_at(length);
        let whole = first + &text(rest);
        let parts: Vec<&str> =
            whole.split('.').take_while(|part| part.starts_with(char::is_uppercase)).collect();
        if let Some(end) =
            memchr::memchr(b'}', after).filter(|_| after.starts_with(b"{") && whole.ends_with('.'))
        {
            expand(&whole, &text(&after[1..end]), &mut found);
        } else if parts.len() > 1 || [&b"alias"[..], b"import", b"require", b"use"].contains(&lead) {
            found.push(parts.join("."));
        }
    }
    found
}

/// `MyApp.UserAuth` lies in `my_app/user_auth.ex`, or in a folder such as `controllers` below `my_app`.
fn imported_file(project: &Project, from: &ProjectFile, written: &str) -> Option<usize> {
    let path = underscored(written);
    project.anywhere(from, &path, &[".ex"], |root| root.ends_with("lib/") || path.contains('/')).or_else(
        || {
            let (folder, name) = path.rsplit_once('/')?;
            project.anywhere(from, name, &[".ex"], |root| {
                root.rsplitn(3, '/').nth(2).is_some_and(|above| above.ends_with(folder))
            })
        },
    )
}

fn underscored(module: &str) -> String {
    let (letters, mut path): (Vec<char>, _) = (module.chars().collect(), String::new());
    for (at, &letter) in letters.iter().enumerate() {
        let before = letters[..at].last().filter(|&&before| before != '.');
        let starts_word = letter.is_uppercase()
            && before.is_some_and(|before| {
                !before.is_uppercase() || letters.get(at + 1).is_some_and(|next| next.is_lowercase())
            });
        if starts_word {
            path.push('_');
        }
        path.push(if letter == '.' { '/' } else { letter.to_ascii_lowercase() });
    }
    path
}
