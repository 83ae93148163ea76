//! A file's [`Facts`] as one row, compact enough that a whole project's are read for each question.

use postil_syntax::{Definition, Facts, Mention, SideEffect};
use rusqlite::{Connection, params};
use rustc_hash::FxHashMap;

use super::Index;
use crate::base::Result;

const MAX_COUNT: u8 = 63;

pub(super) fn write(db: &Connection, document: i64, facts: &Facts) -> rusqlite::Result<()> {
    let definition =
        |own: &Definition| format!("{}{}\n", u8::from(own.is_type) + 2 * u8::from(own.is_member), own.name);
    let mention = |own: &Mention| {
        let [a, b, c, d] = own.name.to_le_bytes();
        [a, b, c, d, own.count.min(MAX_COUNT) << 2 | u8::from(own.in_code) << 1 | u8::from(own.is_bare)]
    };
    db.prepare_cached("INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute(params![
        document,
        facts.imports.join("\n"),
        facts.definitions.iter().map(definition).collect::<String>(),
        facts.mentions.iter().flat_map(mention).collect::<Vec<u8>>(),
        facts.supertypes.join("\n"),
        facts.effects.iter().map(|&effect| 1 << effect as u32).sum::<u32>(),
        facts.state.join("\n"),
        facts.lines,
        facts.bytes,
    ])?;
    Ok(())
}

impl Index {
    pub(crate) fn facts(&self, documents: &[u32]) -> Result<FxHashMap<u32, Facts>> {
        let sql = "SELECT * FROM facts WHERE document_id IN (SELECT value FROM json_each(?))";
        let rows = self.rows(sql, [format!("{documents:?}")], |row| {
            let list = |column| {
                Ok::<Vec<String>, rusqlite::Error>(
                    row.get_ref(column)?.as_str()?.lines().map(str::to_owned).collect(),
                )
            };
            let definition = |line: &str| {
                let (kind, name) = line.split_at_checked(1)?;
                Some(Definition {
                    name: name.to_owned(),
                    is_type: matches!(kind, "1" | "3"),
                    is_member: matches!(kind, "2" | "3"),
                })
            };
            let mention = |&[a, b, c, d, rest]: &[u8; 5]| Mention {
                name: u32::from_le_bytes([a, b, c, d]),
                count: rest >> 2,
                in_code: rest & 2 != 0,
                is_bare: rest & 1 != 0,
            };
            let effects: u32 = row.get(5)?;
            let facts = Facts {
                imports: list(1)?,
                definitions: row.get_ref(2)?.as_str()?.lines().filter_map(definition).collect(),
                mentions: row.get_ref(3)?.as_blob()?.as_chunks().0.iter().map(mention).collect(),
                supertypes: list(4)?,
                effects: SideEffect::ALL
                    .into_iter()
                    .filter(|&effect| effects >> effect as u32 & 1 == 1)
                    .collect(),
                state: list(6)?,
                lines: row.get(7)?,
                bytes: row.get(8)?,
            };
            Ok((row.get(0)?, facts))
        })?;
        Ok(rows.into_iter().collect())
    }
}
