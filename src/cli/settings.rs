//! The options that configure the optimizer, for every command that runs it.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::failure::Failure;
use crate::assume::Assumptions;
use crate::batch::Settings;
use crate::cache::{Digest, digest};
use crate::cost::Target;
use crate::files::{self, FileError};
use crate::optimize::{FloatMode, Optimizer, Options};
use crate::preshader::PreshaderOptions;
use crate::rules::RuleSet;
use crate::wgsl::WgslOptions;

#[derive(clap::Args)]
pub struct OptimizerArguments {
    /// What is cheap: gcn5, rdna2, rdna3, rdna4, intel, nvidia, adreno, apple, mali, generic,
    /// or a TOML file. The output runs anywhere
    #[arg(long, value_name = "NAME|FILE", default_value = "rdna2")]
    target: PathBuf,
    /// Do without an optional instruction: bfe, scalar-bfe or vector-bfe; may be repeated
    #[arg(long, value_name = "OP", value_delimiter = ',')]
    without: Vec<String>,
    /// Which float rewrites are allowed
    #[arg(long, value_name = "MODE", default_value = "module")]
    float: Float,
    /// A TOML file of device limits and input ranges to rely on
    #[arg(long, value_name = "FILE")]
    assume: Option<PathBuf>,
    /// Use the .rules files of this directory instead of the built-in rules
    #[arg(long, value_name = "DIR")]
    rules: Option<PathBuf>,
    /// From 0 to 3: more time for more gain
    #[arg(long, value_name = "N", default_value_t = Options::DEFAULT_EFFORT)]
    #[arg(value_parser = clap::value_parser!(u8).range(0..=3))]
    effort: u8,
    /// Move work on uniforms to the host, which fills one more uniform block at this place
    #[arg(long, value_name = "SET:BINDING")]
    preshader: Option<PreshaderOptions>,
    /// The greatest size of that block
    #[arg(long, value_name = "BYTES", requires = "preshader", default_value_t = PreshaderOptions::DEFAULT_BYTES)]
    #[arg(value_parser = clap::value_parser!(u32).range(16..=i64::from(PreshaderOptions::MOST_BYTES)))]
    preshader_bytes: u32,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Float {
    /// Those that are proved to keep the picture
    Module,
    /// Only those that keep every bit
    Exact,
    /// Whatever the module allows; check the result yourself
    Fast,
}

impl From<Float> for FloatMode {
    fn from(float: Float) -> Self {
        match float {
            Float::Module => Self::Module,
            Float::Exact => Self::Exact,
            Float::Fast => Self::Fast,
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "WGSL")]
pub struct WgslArguments {
    /// Set an `override`, by its name or @id, to a number, true or false; may be repeated
    #[arg(long = "override", value_name = "NAME=VALUE", value_parser = parse_override)]
    overrides: Vec<(String, f64)>,
    /// Do not negate the Y of positions, for a host that flips its viewport, as wgpu does
    #[arg(long)]
    keep_y: bool,
    /// Do not clamp indices and texel coordinates. One that is out of bounds is then undefined
    #[arg(long)]
    no_bounds_checks: bool,
}

impl WgslArguments {
    pub fn options(&self) -> WgslOptions {
        let Self { ref overrides, keep_y, no_bounds_checks } = *self;
        WgslOptions { keep_y, no_bounds_checks, overrides: overrides.clone() }
    }
}

fn parse_override(text: &str) -> Result<(String, f64), &'static str> {
    let parse = |(name, value): (&str, &str)| {
        let number = value.parse::<bool>().map(f64::from).or(value.parse());
        Some((name.to_owned(), number.ok().filter(|number| number.is_finite())?))
    };
    text.split_once('=').and_then(parse).ok_or("expected NAME=VALUE, such as gain=1.5 or fog=true")
}

pub struct Configured {
    pub optimizer: Optimizer,
    /// Lacks its fingerprint, to which the caller may have more to add.
    pub settings: Settings,
    /// Of the release, the options, and the contents of the files that they name.
    pub fingerprint: Digest,
}

/// Every text that an option brought in.
#[derive(Default)]
struct Sources(Vec<String>);

/// A built-in target, or a file.
pub fn target(path: &Path) -> Result<Target, Failure> {
    Sources::default().target(path)
}

/// The promises of a file, or none.
pub fn assumptions(path: Option<&Path>) -> Result<Assumptions, Failure> {
    Sources::default().assumptions(path)
}

impl Sources {
    fn target(&mut self, path: &Path) -> Result<Target, Failure> {
        let name = path.to_string_lossy();
        let is_file = path.is_file() || name.contains(['.', '/', '\\']);
        match Target::builtin(&name) {
            Ok(target) => Ok(target),
            Err(_) if is_file => self.parse(path, Target::parse),
            Err(error) => Err(Failure::usage(error)),
        }
    }

    fn assumptions(&mut self, path: Option<&Path>) -> Result<Assumptions, Failure> {
        path.map_or(Ok(Assumptions::default()), |path| self.parse(path, Assumptions::parse))
    }

    fn add_rules(&mut self, path: &Path) -> Result<(), FileError> {
        self.0.push("rules".into());
        for file in files::expand(path, &["rules"])? {
            self.0.push(files::read_text(&file)?);
        }
        Ok(())
    }

    fn parse<T, E: Display>(
        &mut self,
        path: &Path,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<T, Failure> {
        let text = files::read_text(path).map_err(Failure::usage)?;
        let parsed = parse(&text);
        self.0.push(text);
        parsed.map_err(|error| Failure::usage(format!("{}: {error}", path.display())))
    }
}

impl OptimizerArguments {
    pub fn has_preshader(&self) -> bool {
        self.preshader.is_some()
    }

    pub fn configure(&self) -> Result<Configured, Failure> {
        let release = env!("CARGO_PKG_VERSION");
        let float = format!("{:?}", self.float).to_lowercase();
        let preshader =
            self.preshader.map(|it| PreshaderOptions { max_bytes: self.preshader_bytes, ..it });
        let flags = format!("{release} {float} {} {:?} {preshader:?}", self.effort, self.without);
        let mut sources = Sources(vec![flags]);
        let mut options = Options {
            target: self.target(&mut sources)?,
            float: self.float.into(),
            assumptions: sources.assumptions(self.assume.as_deref())?,
            effort: self.effort,
            preshader,
            ..Options::default()
        };
        if let Some(path) = &self.rules {
            options.rules = RuleSet::load(path).map_err(Failure::usage)?;
            sources.add_rules(path).map_err(Failure::usage)?;
        }
        let settings = Settings {
            satura: release.to_owned(),
            target: options.target.name().to_owned(),
            float,
            assumptions: options.assumptions.names().map(str::to_owned).collect(),
            fingerprint: String::new(),
        };
        let fingerprint = digest(sources.0);
        Ok(Configured { optimizer: Optimizer::new(options), settings, fingerprint })
    }

    fn target(&self, sources: &mut Sources) -> Result<Target, Failure> {
        let target = sources.target(&self.target)?;
        sources.0.push(target.name().to_owned());
        self.without
            .iter()
            .try_fold(target, |target, op| target.without(op))
            .map_err(Failure::usage)
    }
}
