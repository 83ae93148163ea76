//! `POSTIL_LOG=debug` shows where a request spent its time. Spans hold no text of the user's.

use std::fs::File;

use postil_engine::{Error, Result};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::fmt::writer::BoxMakeWriter;
use tracing_subscriber::prelude::*;

/// With `POSTIL_LOG` unset nothing is installed, and a span costs one comparison.
pub(crate) fn start() -> Result<()> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let Some(level) = variable("POSTIL_LOG") else { return Ok(()) };
    let level: LevelFilter = level.to_string_lossy().trim().parse().map_err(|_| {
        Error::with_hint(
            format!("POSTIL_LOG is `{}`, so nothing is logged", level.display()),
            "set it to `debug` or `off`",
        )
    })?;
    let writer =
        match variable("POSTIL_LOG_FILE") {
            None => BoxMakeWriter::new(std::io::stderr),
            Some(file) => BoxMakeWriter::new(File::options().create(true).append(true).open(&file).map_err(
                |cause| Error::request(format!("cannot write POSTIL_LOG_FILE {}: {cause}", file.display())),
            )?),
        };
    let lines = tracing_subscriber::fmt::layer()
        .with_span_events(FmtSpan::CLOSE)
        .with_target(false)
        .with_writer(writer);
    // Our own crates alone, since libraries log what they send and receive.
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("postil", level)).init();
    Ok(())
}
