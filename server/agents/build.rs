//! Lists the Neovim plugin's modules, so that `postil install neovim` can never lack one.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../../extensions/neovim/lua/postil");
    println!("cargo::rerun-if-changed={}", folder.display());
    let mut names =
        fs::read_dir(&folder)?.map(|entry| Ok(entry?.file_name())).collect::<std::io::Result<Vec<_>>>()?;
    names.sort();
    let mut listed = String::new();
    for name in names.iter().filter_map(|name| name.to_str()).filter(|name| name.ends_with(".lua")) {
        writeln!(listed, "(\"lua/postil/{name}\", include_str!({:?})),", folder.join(name))?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("neovim_modules.rs"), format!("&[{listed}]"))?)
}
