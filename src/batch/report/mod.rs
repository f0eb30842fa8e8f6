//! The record of a run, as JSON, CSV or a web page.
//!
//! The JSON is a stored format: later releases may add fields, and must still read these.
//! It holds no times and no machine's paths but those in errors, so equal runs give equal bytes.

mod csv;
mod entry;
mod html;
mod record;
mod totals;

use std::io;
use std::path::Path;

use crate::files;
pub use entry::{Figures, Listings, Settings, Shader};
pub use record::Report;
pub use totals::Totals;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReportFormat {
    Json,
    Csv,
    Html,
}

impl ReportFormat {
    pub fn of(path: &Path) -> Option<Self> {
        let known =
            [("json", Self::Json), ("csv", Self::Csv), ("html", Self::Html), ("htm", Self::Html)];
        known.into_iter().find(|(name, _)| files::has_extension(path, &[name])).map(|entry| entry.1)
    }
}

impl Report {
    pub fn render(&self, format: ReportFormat) -> io::Result<Vec<u8>> {
        match format {
            ReportFormat::Json => Ok((serde_json::to_string_pretty(self)? + "\n").into()),
            ReportFormat::Csv => csv::render(self),
            ReportFormat::Html => Ok(html::render(self).into()),
        }
    }
}
