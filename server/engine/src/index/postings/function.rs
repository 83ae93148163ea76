//! The SQL function `postings(TABLE, FIRST_WEIGHT)`, for a query of one phrase. On any row it gives 32-bit numbers for
//! the whole table: how many rows there are, their mean length as a float, and then each row that matches with its count.

#![expect(unsafe_code, reason = "rusqlite has no wrapper for the functions of FTS5")]

use std::ffi::{c_int, c_void};
use std::ptr;

use rusqlite::Connection;
use rusqlite::ffi::{self, Fts5Context, Fts5ExtensionApi, SQLITE_MISUSE, SQLITE_OK};

struct Gathered {
    first_weight: u32,
    bytes: Vec<u8>,
}

impl Gathered {
    fn push(&mut self, numbers: [u32; 2]) {
        self.bytes.extend_from_slice(numbers.map(u32::to_le_bytes).as_flattened());
    }
}

pub(crate) fn register(db: &Connection) -> rusqlite::Result<()> {
    let mut api: *mut ffi::fts5_api = ptr::null_mut();
    db.query_row("SELECT fts5(?)", [((&raw mut api).cast::<c_void>(), c"fts5_api_ptr")], |_| Ok(()))?;
    // SAFETY: that query has left it null, or pointing to a table of functions that lives as long as the connection.
    let code = unsafe {
        let create = api.as_ref().and_then(|api| api.xCreateFunction);
        create.map_or(SQLITE_MISUSE, |create| {
            create(api, c"postings".as_ptr(), ptr::null_mut(), Some(postings), None)
        })
    };
    if code == SQLITE_OK { Ok(()) } else { Err(rusqlite::Error::SqliteFailure(ffi::Error::new(code), None)) }
}

unsafe extern "C" fn postings(
    api: *const Fts5ExtensionApi,
    query: *mut Fts5Context,
    result: *mut ffi::sqlite3_context,
    count: c_int,
    values: *mut *mut ffi::sqlite3_value,
) {
    // SAFETY: SQLite passes pointers that hold during this call, and `count` values. `gathered` outlives the pass that
    // fills it, and SQLite copies a transient blob.
    unsafe {
        let (Some(row_count), Some(word_count), Some(each_row), 1) =
            ((*api).xRowCount, (*api).xColumnTotalSize, (*api).xQueryPhrase, count)
        else {
            return ffi::sqlite3_result_error_code(result, SQLITE_MISUSE);
        };
        let mut gathered =
            Gathered { first_weight: ffi::sqlite3_value_int(*values) as u32, bytes: Vec::new() };
        let (mut rows, mut words) = (0, 0);
        let counted = [row_count(query, &raw mut rows), word_count(query, -1, &raw mut words)];
        gathered.push([rows as u32, (words as f32 / rows as f32).to_bits()]);
        let passed = each_row(query, 0, (&raw mut gathered).cast(), Some(gather_row));
        match counted.into_iter().chain([passed]).find(|&code| code != SQLITE_OK) {
            Some(code) => ffi::sqlite3_result_error_code(result, code),
            None => {
                let (bytes, length) = (gathered.bytes.as_ptr().cast(), gathered.bytes.len() as u64);
                ffi::sqlite3_result_blob64(result, bytes, length, ffi::SQLITE_TRANSIENT());
            }
        }
    }
}

unsafe extern "C" fn gather_row(
    api: *const Fts5ExtensionApi,
    row: *mut Fts5Context,
    into: *mut c_void,
) -> c_int {
    // SAFETY: SQLite passes pointers that hold during this call, and `into` is the `Gathered` that `postings` gave it.
    unsafe {
        let (Some(id), Some(first), Some(next)) = ((*api).xRowid, (*api).xPhraseFirst, (*api).xPhraseNext)
        else {
            return SQLITE_MISUSE;
        };
        let gathered = &mut *into.cast::<Gathered>();
        let mut places = ffi::Fts5PhraseIter { a: ptr::null(), b: ptr::null() };
        let (mut column, mut offset, mut count) = (-1, 0, 0);
        let code = first(row, 0, &raw mut places, &raw mut column, &raw mut offset);
        while column >= 0 {
            count += if column == 0 { gathered.first_weight } else { 1 };
            next(row, &raw mut places, &raw mut column, &raw mut offset);
        }
        gathered.push([id(row) as u32, count]);
        code
    }
}
