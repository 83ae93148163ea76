//! C#.

use super::Rules;
use super::jvm::JAVA_DEFINITIONS;
use crate::dialect::SLASHES_AND_TEXT_BLOCKS;
use crate::facts::imports::dotted_names;
use crate::manifests::{Manifest, each_after};
use crate::visibility::is_imported_or_in_package;
use crate::{Ecosystem, Language};

pub(super) static RULES: Rules = Rules {
    languages: &[Language::code(
        "C#",
        Ecosystem::DotNet,
        &["cs"],
        &SLASHES_AND_TEXT_BLOCKS,
        || tree_sitter_c_sharp::LANGUAGE.into(),
        JAVA_DEFINITIONS,
    )
    .with_statements_in("class C { void f() {\n", "\n} }")],
    manifests: &[Manifest::read("*.csproj", ".NET", |text| each_after(text, "<PackageReference Include="))],
    imports: dotted_names,
    imported_package: |project, from, written| project.in_namespace(from, written),
    sees: is_imported_or_in_package,
    marks_overrides: true,
    ..Rules::USUAL
};
