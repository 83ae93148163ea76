//! What is known of one file for one query, and how that adds up to a score.

use std::sync::LazyLock;

/// A row for each signal and a column for each [`Stage`]. `tests/bench/fit_search.py` writes it.
const WEIGHTS: &str = include_str!("weights.txt");

/// All files are ordered by what the index knows, and then the first few are read and ordered again.
#[derive(Clone, Copy)]
pub(super) enum Stage {
    Short,
    ShortRead,
    Report,
    ReportRead,
}

macro_rules! signals {
    ($($name:ident,)+) => {
        /// Most run from 0 to 1, where 1 is the best file's value.
        #[derive(Clone, Debug, Default, serde::Serialize)]
        pub struct FileSignals {
            $(pub $name: f32,)+
        }

        const NAMES: &[&str] = &[$(stringify!($name),)+];

        impl FileSignals {
            fn values(&self) -> [f32; NAMES.len()] {
                [$(self.$name,)+]
            }
        }
    };
}

signals! {
    // The words of a short query, or of a report's title.
    path,
    name_covered,
    folder_covered,
    symbols,
    content,
    coverage,
    rare_terms,
    scope,
    // All of a report, and its sentences alone.
    text_path,
    text_name,
    text_symbols,
    text_content,
    prose_content,
    prose_rare,
    // What the text points at.
    last_frame,
    named_path,
    named_module,
    named_folder,
    quoted,
    // History.
    past_sum,
    past_recent,
    past_share,
    activity_short,
    activity_long,
    fixes,
    // The file itself.
    size,
    is_test,
    test_asked,
    is_aside,
    is_document,
    is_other,
    settings_asked,
    // Known only once the file has been read.
    best_name,
    best_line,
    best_function,
    text_function,
    text_functions,
    prose_function,
    function_size,
    title_defined,
    text_defined,
    member_defined,
    exact_names,
    shingles,
}

pub(super) type Field = fn(&mut FileSignals) -> &mut f32;

impl FileSignals {
    pub(super) fn score(&self, stage: Stage) -> f32 {
        static ROWS: LazyLock<Vec<Vec<f32>>> = LazyLock::new(|| {
            WEIGHTS
                .lines()
                .map(|row| row.split_whitespace().filter_map(|cell| cell.parse().ok()).collect())
                .collect()
        });
        self.values().iter().zip(&*ROWS).map(|(value, row)| value * row[stage as usize]).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_weights_are_for_these_signals() {
        let rows: Vec<Vec<&str>> = WEIGHTS.lines().map(|row| row.split_whitespace().collect()).collect();
        assert_eq!(rows.iter().map(|row| row[0]).collect::<Vec<_>>(), NAMES);
        assert!(rows.iter().all(|row| row.iter().filter(|cell| cell.parse::<f32>().is_ok()).count() == 4));
    }
}
