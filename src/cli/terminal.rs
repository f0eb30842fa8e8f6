//! What commands share of the terminal: progress, messages, tables and JSON.

use std::fmt::Display;
use std::io::{self, Write};
use std::num::NonZeroUsize;

use clap::builder::styling::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde::Serialize;

use super::failure::Failure;
use crate::batch::{Change, Pool, Progress};

/// Raised when a JSON field is removed or changes its meaning.
const JSON_VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct Threads {
    /// How many files to work on at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl Threads {
    /// Calls `work` with a pool whose progress shows on a terminal, unless `quiet`.
    pub fn run<R>(&self, quiet: bool, work: impl FnOnce(&Pool) -> R) -> R {
        let target =
            if quiet { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {elapsed}");
        let bar = ProgressBar::with_draw_target(None, target)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        let result = work(&Pool { threads: self.jobs, progress: &bar });
        bar.finish_and_clear();
        result
    }
}

impl Progress for ProgressBar {
    fn start(&self, items: usize) {
        self.set_length(items as u64);
    }

    fn advance(&self) {
        self.inc(1);
    }

    fn tell(&self, news: &str) {
        self.suspend(|| anstream::eprintln!("{news}"));
    }
}

#[derive(clap::Args)]
pub struct Format {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Format {
    pub fn print<R: Serialize>(
        &self,
        report: &R,
        text: impl FnOnce(&R) -> String,
    ) -> Result<(), Failure> {
        print(if self.json { json(report)? } else { text(report) })
    }
}

pub fn error(message: impl Display) {
    labelled("error", AnsiColor::Red, message);
}

pub fn warning(message: impl Display) {
    labelled("warning", AnsiColor::Yellow, message);
}

/// The stream drops the colour under `NO_COLOR`, or where it is not a terminal.
fn labelled(label: &str, color: AnsiColor, message: impl Display) {
    let style = Style::new().bold().fg_color(Some(color.into()));
    anstream::eprintln!("{style}{label}:{style:#} {message}");
}

/// Writes to standard output. A reader that has seen enough, such as `head`, is no error.
pub fn print(text: impl AsRef<[u8]>) -> Result<(), Failure> {
    let mut output = io::stdout().lock();
    match output.write_all(text.as_ref()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::input(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// `report` as JSON, after the version of the format.
pub fn json(report: &impl Serialize) -> Result<String, Failure> {
    #[derive(Serialize)]
    struct Versioned<'a, T> {
        version: u32,
        #[serde(flatten)]
        report: &'a T,
    }
    let text = serde_json::to_string_pretty(&Versioned { version: JSON_VERSION, report });
    Ok(text.map_err(Failure::input)? + "\n")
}

/// `count` and `noun`, in the plural unless there is one.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A table in the manner of shader-db, one line for each figure.
pub fn table(rows: &[(&str, &Change)]) -> String {
    let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    let heading = "      before       after    total  geomean  helped   hurt";
    let line = |(name, change): &(&str, &Change)| {
        let Change { before, after, total_percent, geomean_percent, helped, hurt } = change;
        format!(
            "{name:width$}{before:12.0}{after:12.0}\
             {total_percent:+8.2}%{geomean_percent:+8.2}%{helped:8}{hurt:7}\n"
        )
    };
    format!("{:width$}{heading}\n{}", "", rows.iter().map(line).collect::<String>())
}

/// Aligns the cells of each column under its heading.
pub fn columns<const N: usize>(
    heading: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let rows: Vec<[String; N]> = [heading.map(str::to_owned)].into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
