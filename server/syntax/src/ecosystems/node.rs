//! JavaScript and TypeScript, and the components that have them as scripts.

use serde_json::Value;

use super::Rules;
use crate::SymbolKind::{Constant, Function, Module, Type};
use crate::definitions::Definition;
use crate::definitions::Role::{Binds, BindsFunction, Defines};
use crate::dialect::{Dialect, Family, MARKUP, PROSE, SLASHES};
use crate::embedded::Embedding;
use crate::facts::imports::literals_after;
use crate::manifests::{Manifest, Packages, ReadFile, listed_in};
use crate::project::{Project, ProjectFile, file_name, folder_of, joined};
use crate::visibility::is_unusual_member_nearby;
use crate::{Ecosystem, Language, Source, Symbol};

#[rustfmt::skip]
const BUILT_INS: &[&str] = &[
    "AbortController", "AbortSignal", "AggregateError", "Awaited", "BigInt", "Blob", "Buffer", "CustomEvent",
    "DOMException", "Event", "EventTarget", "File", "FormData", "Headers", "Map", "NoInfer", "Omit", "Promise",
    "Proxy", "ReadableStream", "Reflect", "Request", "Response", "Set", "Symbol", "TextDecoder", "TextEncoder",
    "TransformStream", "URL", "URLSearchParams", "WeakMap", "WeakRef", "WeakSet", "WebSocket", "WritableStream",
    "atob", "btoa", "console", "crypto", "fetch", "globalThis", "performance", "process", "queueMicrotask",
    "setImmediate", "structuredClone",
];

pub(super) static RULES: Rules = Rules {
    languages: &[
        Language::code(
            "TypeScript",
            Ecosystem::Node,
            &["ts", "mts", "cts"],
            &DIALECT,
            || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
            DEFINITIONS,
        ),
        Language::code(
            "TSX",
            Ecosystem::Node,
            &["tsx"],
            &DIALECT,
            || tree_sitter_typescript::LANGUAGE_TSX.into(),
            DEFINITIONS,
        ),
        Language::code(
            "JavaScript",
            Ecosystem::Node,
            &["js", "jsx", "mjs", "cjs"],
            &DIALECT,
            || tree_sitter_javascript::LANGUAGE.into(),
            DEFINITIONS,
        ),
        component("Vue", &["vue"]).formerly(&MARKUP),
        component("Svelte", &["svelte"]).formerly(&MARKUP),
        component("Astro", &["astro"]).formerly(&PROSE),
    ],
    manifests: &[
        Manifest::read("package.json", "Node.js (npm)", |text| {
            listed_in(
                serde_json::from_str(text).ok(),
                &["/dependencies", "/peerDependencies", "/devDependencies"],
            )
        }),
        Manifest::named("deno.json", "Deno"),
    ],
    read_packages,
    imports: |_, words| literals_after(words, |word| word.is_bare(&["from", "import", "require"])),
    imported_file,
    is_private,
    is_unmistakable: is_unusual_member_nearby,
    expando: '$',
    is_stray: is_required,
    built_ins: BUILT_INS,
    ..Rules::USUAL
};

const fn component(name: &'static str, endings: &'static [&'static str]) -> Language {
    let grammar = || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into();
    Language::code(name, Ecosystem::Node, endings, &DIALECT, grammar, DEFINITIONS)
        .embedded(Embedding::Scripts)
}

const DIALECT: Dialect = Dialect {
    family: Family::JavaScript,
    long_quotes: &["`"],
    quotes_are_style: true,
    semicolons_are_style: true,
    ..SLASHES
};

const DEFINITIONS: &[Definition] = &[
    ("function_declaration", Defines(Function)),
    ("generator_function_declaration", Defines(Function)),
    ("method_definition", Defines(Function)),
    ("abstract_method_signature", Defines(Function)),
    ("class_declaration", Defines(Type)),
    ("abstract_class_declaration", Defines(Type)),
    ("interface_declaration", Defines(Type)),
    ("type_alias_declaration", Defines(Type)),
    ("enum_declaration", Defines(Type)),
    ("internal_module", Defines(Module)),
    ("variable_declarator", Binds),
    ("field_definition", Binds),
    ("public_field_definition", Binds),
    ("pair", BindsFunction),
    ("assignment_expression", BindsFunction),
];

#[rustfmt::skip]
const MODULE_ENDINGS: &[&str] = &[
    "", ".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts", ".vue",
    "/index.ts", "/index.tsx", "/index.js", "/index.jsx", "/index.mjs",
];
/// How many `tsconfig.json` files are followed through `extends`.
const MAX_EXTENDS: usize = 4;

fn imported_file(project: &Project, from: &ProjectFile, written: &str) -> Option<usize> {
    // TypeScript imports a file by the name that it will have when compiled.
    let module = |path: &str| {
        project.at(path, MODULE_ENDINGS).or_else(|| {
            project.at(path.rsplit_once('.').filter(|(_, ending)| ending.contains("js"))?.0, MODULE_ENDINGS)
        })
    };
    if written.starts_with('.') {
        return module(&joined(from.folder(), written)?);
    }
    project.packages.aliased(from.path, written).find_map(|path| module(&path))
}

fn is_private(source: &Source, symbol: &Symbol) -> bool {
    let line = source.line(symbol.line).trim_ascii_start();
    !symbol.name.contains('.') && (line.starts_with(b"interface ") || line.starts_with(b"type "))
}

fn read_packages(path: &str, read: ReadFile, packages: &mut Packages) {
    let name = file_name(path);
    if name == "package.json" {
        add_package(packages, folder_of(path), &json(read, path).unwrap_or_default());
    } else if name.starts_with("svelte.config.") {
        // SvelteKit declares this in a file that is not committed.
        packages.alias(folder_of(path), "$lib/*", folder_of(path), ["src/lib/*"]);
    } else if name.ends_with(".json") && (name.starts_with("tsconfig") || name.starts_with("jsconfig")) {
        add_config(packages, path, read);
    }
}

fn json(read: ReadFile, path: &str) -> Option<Value> {
    jsonc_parser::parse_to_serde_value(&read(path)?, &Default::default()).ok()
}

fn add_package(packages: &mut Packages, folder: &str, manifest: &Value) {
    for (pattern, target) in manifest["imports"].as_object().into_iter().flatten() {
        packages.alias(folder, pattern, folder, strings(target));
    }
    let Some(name) = manifest["name"].as_str() else { return };
    for (subpath, target) in manifest["exports"].as_object().into_iter().flatten() {
        let pattern = format!("{name}{}", subpath.strip_prefix('.').unwrap_or_default());
        packages.alias("", &pattern, folder, strings(target));
    }
    // Entry points usually name build output, which is not committed.
    let entries =
        ["source", "exports", "module", "main"].into_iter().filter_map(|key| manifest[key].as_str());
    packages.alias("", name, folder, entries.chain(["src", "lib", "."]));
    packages.alias("", &format!("{name}/*"), folder, ["*", "src/*", "lib/*"]);
}

fn add_config(packages: &mut Packages, path: &str, read: ReadFile) {
    let mut own = path.to_owned();
    for _ in 0..MAX_EXTENDS {
        let Some(config) = json(read, &own).or_else(|| json(read, &format!("{own}.json"))) else { return };
        let (options, folder) = (&config["compilerOptions"], folder_of(&own));
        let base = options["baseUrl"].as_str().and_then(|base| joined(folder, base));
        for (pattern, targets) in options["paths"].as_object().into_iter().flatten() {
            packages.alias(folder_of(path), pattern, base.as_deref().unwrap_or(folder), strings(targets));
        }
        if let Some(base) = &base {
            packages.alias(folder_of(path), "*", base, ["*"]);
        }
        let extended = strings(&config["extends"]).into_iter().find(|name| name.starts_with('.'));
        let Some(next) = extended.and_then(|name| joined(folder, name)) else { return };
        own = next;
    }
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(entries) => entries.values().flat_map(strings).collect(),
        _ => value.as_str().into_iter().collect(),
    }
}

/// `const parse = require("./parse")` is an import.
fn is_required(source: &Source, symbol: &Symbol) -> bool {
    let line = source.line(symbol.line);
    let has = |text: &[u8]| memchr::memmem::find(line, text).is_some();
    symbol.kind == Constant && has(b"= require(") && !has(b"exports")
}
