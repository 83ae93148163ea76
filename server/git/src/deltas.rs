//! An object as a pack stores it: whole, or as a delta that copies stretches of another.
//!
//! A delta is not applied, but turned into a list of the stretches that it is made of. So a version of a large file
//! takes little memory however long its chain is, and its bytes are copied once, when they are asked for.

use std::sync::Arc;

use gix::objs::Kind;

/// Git writes chains of 50 unless it is told otherwise.
pub(crate) const MAX_DEPTH: usize = 500;

pub(crate) struct Stored {
    pub kind: Kind,
    /// The object itself, or its delta.
    data: Vec<u8>,
    base: Option<Arc<Stored>>,
    /// How many deltas lead here.
    depth: u32,
    stretches: Vec<Stretch>,
}

#[derive(Clone, Copy)]
struct Stretch {
    /// It lies in the data of the chain's member at this depth, from `start` on.
    depth: u32,
    start: u32,
    len: u32,
    /// Where it ends in the object.
    end: u32,
}

impl Stored {
    /// The caller bounds the size: offsets are 32 bits.
    pub(crate) fn whole(kind: Kind, data: Vec<u8>) -> Self {
        let len = data.len() as u32;
        Self {
            kind,
            data,
            base: None,
            depth: 0,
            stretches: vec![Stretch { depth: 0, start: 0, len, end: len }],
        }
    }

    /// `None` if the delta does not fit its base, lies too deep, or makes more than `limit` bytes.
    /// The format is in gitformat-pack(5).
    pub(crate) fn changed(base: Arc<Self>, delta: Vec<u8>, limit: usize) -> Option<Self> {
        let mut rest = delta.as_slice();
        let (base_len, len) = (take_size(&mut rest)?, take_size(&mut rest)?);
        if base_len != base.len() || len > limit || base.depth as usize >= MAX_DEPTH {
            return None;
        }
        let (depth, mut stretches) = (base.depth + 1, Vec::with_capacity(base.stretches.len() + 4));
        let mut end = 0;
        let mut push = |depth, start, own: u32| {
            end += own;
            stretches.push(Stretch { depth, start, len: own, end });
            (end as usize <= len).then_some(())
        };
        while let Some(&command) = rest.split_off_first() {
            if command & 0x80 == 0 {
                let start = delta.len() - rest.len();
                rest.split_off(..usize::from(command)).filter(|added| !added.is_empty())?;
                push(depth, start as u32, command.into())?;
                continue;
            }
            let (from, size) =
                (take_bytes(&mut rest, command & 0xF)?, take_bytes(&mut rest, command >> 4 & 7)?);
            let to = from.checked_add(if size == 0 { 0x10000 } else { size });
            let to = to.filter(|&to| to as usize <= base_len)?;
            let first = base.stretches.partition_point(|own| own.end <= from);
            for own in base.stretches[first..].iter().take_while(|own| own.end - own.len < to) {
                let skipped = from.saturating_sub(own.end - own.len);
                push(own.depth, own.start + skipped, own.len - skipped - own.end.saturating_sub(to))?;
            }
        }
        (end as usize == len).then_some(Self {
            kind: base.kind,
            data: delta,
            base: Some(base),
            depth,
            stretches,
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.stretches.last().map_or(0, |last| last.end as usize)
    }

    /// The memory that it takes beside its base.
    pub(crate) fn footprint(&self) -> usize {
        size_of::<Self>() + self.data.len() + self.stretches.capacity() * size_of::<Stretch>()
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        let chain: Vec<&Self> = std::iter::successors(Some(self), |own| own.base.as_deref()).collect();
        let mut bytes = Vec::with_capacity(self.len());
        for &Stretch { depth, start, len, .. } in &self.stretches {
            bytes.extend_from_slice(
                &chain[(self.depth - depth) as usize].data[start as usize..][..len as usize],
            );
        }
        bytes
    }
}

/// Seven bits a byte, the lowest first.
fn take_size(rest: &mut &[u8]) -> Option<usize> {
    let last = rest.iter().take(4).position(|byte| byte & 0x80 == 0)?;
    Some(rest.split_off(..=last)?.iter().rfold(0, |size, byte| size << 7 | usize::from(byte & 0x7F)))
}

/// A number of which only the bytes that `present` has a bit for are stored.
fn take_bytes(rest: &mut &[u8], present: u8) -> Option<u32> {
    let mut places = (0..4).filter(|place| present >> place & 1 == 1);
    places.try_fold(0, |number, place| Some(number | u32::from(*rest.split_off_first()?) << (8 * place)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed(deltas: &[&[u8]]) -> Option<Vec<u8>> {
        let base = Stored::whole(Kind::Blob, b"abcdef".to_vec());
        let last = deltas.iter().try_fold(base, |base, own| Stored::changed(base.into(), own.to_vec(), 20));
        last.map(|last| last.bytes())
    }

    #[test]
    fn a_copy_may_cut_across_the_stretches_of_its_base() {
        let swapped = b"\x06\x08\x91\x03\x03\x02XY\x90\x03";
        assert_eq!(changed(&[swapped]).unwrap(), b"defXYabc");
        assert_eq!(changed(&[swapped, b"\x08\x06\x01Z\x91\x02\x05"]).unwrap(), b"ZfXYab");
    }

    #[test]
    fn a_chain_has_a_greatest_depth() {
        let same: [&[u8]; MAX_DEPTH + 1] = [b"\x06\x06\x90\x06"; _];
        assert_eq!((changed(&same[1..]), changed(&same)), (Some(b"abcdef".to_vec()), None));
    }

    #[test]
    fn a_delta_that_does_not_add_up_is_refused() {
        let damaged: [(&str, &[u8]); 8] = [
            ("is for another base", b"\x05\x01\x01a"),
            ("copies past the end", b"\x06\x03\x91\x04\x03"),
            ("makes too much", b"\x06\x01\x02ab"),
            ("makes too little", b"\x06\x03\x02ab"),
            ("ends in an addition", b"\x06\x02\x02a"),
            ("ends in a copy", b"\x06\x02\x91\x01"),
            ("has the reserved command", b"\x06\x00\x00"),
            ("passes the limit", b"\x06\x18\x90\x06\x90\x06\x90\x06\x90\x06"),
        ];
        for (fault, delta) in damaged {
            assert_eq!(changed(&[delta]), None, "{fault}");
        }
    }
}
