//! HCL, the language of Terraform, Packer and Nomad.

use tree_sitter::Node;

use super::Rules;
use crate::SymbolKind::{self, Constant, Type};
use crate::definitions::Role::Custom;
use crate::definitions::written;
use crate::dialect::{Dialect, HASHES, PROSE, SLASHES};
use crate::facts::Word;
use crate::facts::imports::text;
use crate::manifests::Manifest;
use crate::project::joined;
use crate::{Ecosystem, Language, Source};

pub(super) static RULES: Rules = Rules {
    languages: &[
        language("Terraform", &["tf"]).formerly(&HASHES),
        language("HCL", &["hcl"]).formerly(&PROSE),
    ],
    manifests: &[Manifest::named("main.tf", "Terraform")],
    imports,
    imported_package: |project, from, written| {
        project.members(from, joined(from.folder(), written).as_deref())
    },
    // A module is used as a whole, and its files share one namespace.
    forbids_unused_imports: true,
    sees: |name| name.is_in_same_folder,
    is_private: |_, symbol| symbol.name.starts_with("output."),
    is_unmistakable: |_| false,
    has_facades: false,
    ..Rules::USUAL
};

const DIALECT: Dialect = Dialect { line_comments: &["#", "//"], ..SLASHES };

const fn language(name: &'static str, endings: &'static [&'static str]) -> Language {
    let grammar = || tree_sitter_hcl::LANGUAGE.into();
    Language::code(
        name,
        Ecosystem::Hcl,
        endings,
        &DIALECT,
        grammar,
        &[("block", Custom(block)), ("attribute", Custom(local))],
    )
    .with_statements_in("a = ", "\n")
}

/// The block that something stands in.
fn outer(node: Node) -> Option<Node> {
    node.parent()?.parent().filter(|outer| outer.kind() == "block")
}

/// Named as Terraform refers to it: `aws_instance.web`, `var.region`, `module.network`.
fn block(node: Node, source: &Source) -> Option<(SymbolKind, String)> {
    let mut cursor = node.walk();
    let head = node
        .named_children(&mut cursor)
        .take_while(|part| matches!(part.kind(), "identifier" | "string_lit"));
    let words: Vec<String> = head.map(|part| written(part, source).replace('"', "")).collect();
    let (keyword, labels) =
        words.split_first().filter(|(_, labels)| !labels.is_empty() && outer(node).is_none())?;
    let name = match keyword.as_str() {
        "resource" => labels.join("."),
        "variable" => format!("var.{}", labels.join(".")),
        _ => words.join("."),
    };
    Some((Type, name))
}

fn local(node: Node, source: &Source) -> Option<(SymbolKind, String)> {
    let is_local = written(outer(node)?.named_child(0)?, source) == "locals";
    is_local.then_some((Constant, format!("local.{}", written(node.named_child(0)?, source))))
}

/// The folders that `module` blocks name as their `source`.
fn imports(_: &Source, words: &[Word]) -> Vec<String> {
    let folder = |word: &Word| {
        let value =
            word.after.trim_ascii_start().strip_prefix(b"=")?.trim_ascii_start().strip_prefix(b"\"")?;
        Some(text(&value[..memchr::memchr(b'"', value)?])).filter(|folder| folder.starts_with('.'))
    };
    words.iter().filter(|word| word.opens_line(&["source"])).filter_map(folder).collect()
}
