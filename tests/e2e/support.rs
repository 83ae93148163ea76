mod agent;
mod editor;
mod peer;
mod project;
mod provider;

use std::time::{Duration, Instant};

use serde_json::Value;

pub(crate) use self::agent::Agent;
pub(crate) use self::editor::{Editor, range, uri};
pub(crate) use self::peer::Peer;
pub(crate) use self::project::{Project, Run, fixture};
pub(crate) use self::provider::{Fault, Provider};

/// Two functions that most tests annotate, edit and move.
pub(crate) const CART: &str = "\
def total(items, discount):
    subtotal = sum(item.price * item.count for item in items)
    return subtotal - discount.amount_for(subtotal)


def shipping(order):
    weight = sum(parcel.grams for parcel in order.parcels)
    return RATES.lookup(order.country, weight)
";

/// One field of each item of a list, as text.
pub(crate) fn each(list: &Value, field: &str) -> Vec<String> {
    let text = |item: &Value| item[field].as_str().map_or_else(|| item[field].to_string(), str::to_owned);
    list.as_array().unwrap_or_else(|| panic!("not a list: {list}")).iter().map(text).collect()
}

#[track_caller]
pub(crate) fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

#[track_caller]
pub(crate) fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "{part:?} in:\n{text}");
    }
}

/// The limit only turns a hang into a failure; it measures nothing.
#[track_caller]
pub(crate) fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}
