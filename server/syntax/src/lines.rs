//! Where a text's lines start, and their hashes. History reads many versions that differ in a few lines, so these can
//! also be copied from another version.

use xxhash_rust::xxh3::xxh3_64;

use crate::Source;

/// A shorter run of shared lines may be chance.
const SURE_RUN: usize = 4;

/// With the end of the text last.
pub(crate) fn starts(text: &[u8]) -> Vec<u32> {
    // Code has about one line in thirty bytes.
    let mut starts = Vec::with_capacity(text.len() / 24 + 2);
    starts.push(0);
    starts.extend(memchr::memchr_iter(b'\n', text).map(|at| at as u32 + 1));
    if starts.last() != Some(&(text.len() as u32)) {
        starts.push(text.len() as u32);
    }
    starts
}

/// Without the white space around it.
pub(crate) fn hash(line: &[u8]) -> u64 {
    xxh3_64(line.trim_ascii())
}

/// The [`starts`] of a text and the [`hash`] of each line.
pub(crate) fn like(text: &[u8], other: &Source) -> (Vec<u32>, Vec<u64>) {
    let (their_starts, their_hashes) = (other.starts(), other.line_hashes());
    let room = their_starts.len() * 21 / 20;
    let (mut starts, mut hashes) = (Vec::with_capacity(room), Vec::with_capacity(room));
    starts.push(0);
    // The line of `other` that is likely to come next, and how many lines have come since the last sure run.
    let (mut theirs, mut unmatched) = (0, 0_u32);
    loop {
        let (at, from) = (starts[hashes.len()], their_starts[theirs]);
        let shared = common_start(&text[at as usize..], &other.bytes()[from as usize..]);
        let whole = memchr::memrchr(b'\n', shared).map_or(0, |last| last as u32 + 1);
        if whole > 0 {
            let run = their_starts[theirs + 1..].partition_point(|&start| start <= from + whole);
            starts.extend(their_starts[theirs + 1..][..run].iter().map(|start| start - from + at));
            hashes.extend_from_slice(&their_hashes[theirs..][..run]);
            (theirs, unmatched) = (theirs + run, if run < SURE_RUN { unmatched } else { 0 });
        }
        let rest = &text[(at + whole) as usize..];
        if rest.is_empty() {
            return (starts, hashes);
        }
        let line = memchr::memchr(b'\n', rest).map_or(rest, |end| &rest[..=end]);
        let own = hash(line);
        starts.push(at + whole + line.len() as u32);
        hashes.push(own);
        unmatched += 1;
        // Ever more seldom, so that an unrelated text costs little more than it would alone.
        if unmatched.is_power_of_two() {
            let (passed, ahead) = their_hashes.split_at(theirs);
            let place = |hashes: &[u64]| hashes.iter().position(|&hash| hash == own);
            theirs = place(ahead).map(|at| theirs + at).or_else(|| place(passed)).map_or(theirs, |at| at + 1);
        }
    }
}

pub(crate) fn common_start<'a>(a: &'a [u8], b: &[u8]) -> &'a [u8] {
    const BLOCK: usize = 64;
    let (own, other) = (a.as_chunks::<BLOCK>().0, b.as_chunks::<BLOCK>().0);
    let blocks = own.iter().zip(other).take_while(|(a, b)| a == b).count() * BLOCK;
    &a[..blocks + a[blocks..].iter().zip(&b[blocks..]).take_while(|(a, b)| a == b).count()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copied_lines_are_those_that_reading_gives() {
        let mut rng = fastrand::Rng::with_seed(11);
        let line = |rng: &mut fastrand::Rng| match rng.usize(..8) {
            0 => "\n".to_owned(),
            1 => "}\r\n".to_owned(),
            2 => "unended".to_owned(),
            _ => format!("{}total_{} = 1\n", " ".repeat(rng.usize(..3)), rng.usize(..30)),
        };
        for _ in 0..500 {
            let mut lines: Vec<String> = (0..rng.usize(..60)).map(|_| line(&mut rng)).collect();
            let other = Source::new(b"a.py", lines.concat().into());
            for _ in 0..rng.usize(..5) {
                let at = rng.usize(..=lines.len());
                let came: Vec<String> = (0..rng.usize(..12)).map(|_| line(&mut rng)).collect();
                lines.splice(at..lines.len().min(at + rng.usize(..12)), came);
            }
            let plain = Source::new(b"a.py", lines.concat().into());
            let (starts, hashes) = like(plain.bytes(), &other);
            assert_eq!((&starts[..], &hashes[..]), (plain.starts(), plain.line_hashes()));
        }
    }
}
