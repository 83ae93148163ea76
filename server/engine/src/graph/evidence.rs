//! Why the graph has an edge.

use std::fmt;

use crate::base::text;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// As it is written.
    Import(String),
    /// An import that declares a child module, which is no use of it.
    Declaration(String),
    /// The few that say most.
    Names(Vec<String>),
    /// How a test was matched with its code.
    Pairing(Vec<Pairing>),
    /// A variable that one file changes and the other reads.
    State(String),
    Dependents(u32),
    Commits(u32),
    Turns(u32),
    /// A note says so. This is its title and label.
    Stated(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairing {
    Name,
    Import,
    History,
}

impl fmt::Display for Evidence {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Import(text) | Self::Declaration(text) | Self::Stated(text) => out.write_str(text),
            Self::Names(names) => out.write_str(&names.join(", ")),
            Self::Pairing(ways) => {
                let ways: Vec<&str> =
                    ways.iter().map(|&way| ["by name", "by import", "by history"][way as usize]).collect();
                out.write_str(&ways.join(", "))
            }
            Self::State(name) => write!(out, "its state {name} is read"),
            Self::Dependents(count) => out.write_str(&text::count(*count as usize, "dependent")),
            Self::Commits(count) => write!(out, "in {count} commits"),
            Self::Turns(count) => write!(out, "in {} of agents", text::count(*count as usize, "turn")),
        }
    }
}

impl serde::Serialize for Evidence {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
