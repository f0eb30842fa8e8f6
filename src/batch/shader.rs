//! The bytes of one shader, optimized.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;

use super::format::{Format, bytes_like};
use super::listing;
use super::manifest::write_manifest;
use super::output::{OutputError, write_result};
use super::report::{Figures, Listings};
#[cfg(feature = "wgsl")]
use super::to_wgsl;
use crate::cache::Cache;
use crate::driver::Driver;
use crate::files::{self, FileError};
use crate::optimize::{self, Optimizer};
use crate::preshader::Preshader;
use crate::spirv::{self, Module, ReadError, Unsupported};
use crate::text;
use crate::wgsl::WgslOptions;

/// Why a shader has no output. The caller adds the file's name.
#[derive(Debug, thiserror::Error)]
pub enum ShaderError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Optimize(#[from] optimize::Error),
    #[error("cannot write it as text: {0}")]
    Unsupported(#[from] Unsupported),
    #[error("a preshader is for SPIR-V output only")]
    PreshaderInText,
    #[cfg(feature = "wgsl")]
    #[error(transparent)]
    Wgsl(#[from] crate::wgsl::WgslError),
    #[cfg(not(feature = "wgsl"))]
    #[error("this satura was built without the `wgsl` feature")]
    NoWgsl,
}

pub struct Optimized {
    pub output: Vec<u8>,
    pub figures: Figures,
    pub preshader: Option<Preshader>,
    pub was_cached: bool,
    pub cache_error: Option<FileError>,
}

/// What goes with the bytes of a result.
type Findings = (Figures, Option<Preshader>);

/// Everything that is done to each shader.
pub struct Pipeline {
    pub optimizer: Optimizer,
    pub wgsl: WgslOptions,
    pub strip_debug: bool,
    /// Keeps the original wherever this driver finds the result worse.
    pub judge: Option<Driver>,
    pub cache: Option<Cache>,
    /// Whether the figures include the code before and after.
    pub listings: bool,
}

impl Pipeline {
    pub fn run(
        &self,
        format: Format,
        result: Format,
        input: &[u8],
    ) -> Result<Optimized, ShaderError> {
        let formats = [format as u8, result as u8];
        let entry = self.cache.as_ref().map(|cache| cache.entry(&[&formats, input]));
        let found = entry.as_ref().and_then(|entry| entry.load());
        let was_cached = found.is_some();
        let ((mut figures, preshader), output) = match found {
            Some(found) => found,
            None if result == Format::Spirv || format == Format::Sx => {
                self.optimize(format, input)?
            }
            None => {
                let (figures, text) = self.convert(format, result, input)?;
                ((figures, None), text.into_bytes())
            }
        };
        let stored = entry
            .filter(|_| !was_cached)
            .map(|entry| entry.store(&(&figures, &preshader), &output));
        if self.listings && output != input {
            let (before, after) =
                (listing::of(&compile(format, input, &self.wgsl)?.0), listing::of(&output));
            figures.listings = Some(Listings { before, after });
        }
        Ok(Optimized {
            output,
            figures,
            preshader,
            was_cached,
            cache_error: stored.and_then(Result::err),
        })
    }

    /// Writes a result for the file `input`, with the files of its preshader.
    pub fn write(
        &self,
        format: Format,
        input: &Path,
        output: &Path,
        optimized: &Optimized,
    ) -> Result<(), OutputError> {
        write_result(format, input, output, &optimized.output)?;
        if self.optimizer.options.preshader.is_some() {
            write_manifest(output, optimized.preshader.as_ref())?;
        }
        Ok(())
    }

    /// SPIR-V or WGSL to text.
    fn convert(
        &self,
        format: Format,
        result: Format,
        input: &[u8],
    ) -> Result<(Figures, String), ShaderError> {
        let options = self.optimizer.options();
        let (figures, text) = match result {
            _ if options.preshader.is_some() => return Err(ShaderError::PreshaderInText),
            #[cfg(feature = "wgsl")]
            Format::Wgsl => {
                to_wgsl::convert(&files::decode_text(input), &self.optimizer, &self.wgsl)?
            }
            _ => {
                let (module, overrides) = compile(format, input, &self.wgsl)?;
                let functions =
                    spirv::lift_module(Module::from_bytes(&module)?, &options.assumptions)?;
                let assumptions = functions.iter().flat_map(|it| it.lifted.assumed.clone());
                let assumptions = Vec::from_iter(BTreeSet::from_iter(assumptions));
                let parts =
                    functions.into_iter().map(|it| (it.lifted.function, Vec::from_iter(it.names)));
                let text = text::print_lifted(parts.collect());
                let figures = Figures::from(self.optimizer.optimize_text(&text)?.1)
                    .unchanged("the text is the shader before optimization".to_owned());
                (Figures { overrides, assumptions, ..figures }, text)
            }
        };
        Ok((
            Figures { bytes_before: input.len() as u64, bytes_after: text.len() as u64, ..figures },
            text,
        ))
    }

    fn optimize(&self, format: Format, input: &[u8]) -> Result<(Findings, Vec<u8>), ShaderError> {
        let (input, overrides) = compile(format, input, &self.wgsl)?;
        let input = &*input;
        let ((mut figures, preshader), output) = match format {
            Format::Spirv | Format::Wgsl => self.optimize_spirv(input)?,
            Format::Sx => {
                let (text, report) = self.optimizer.optimize_text(&files::decode_text(input))?;
                ((report.into(), None), text.into_bytes())
            }
        };
        (figures.bytes_before, figures.bytes_after) = (input.len() as u64, output.len() as u64);
        let preshader_bytes = preshader.as_ref().map(|it: &Preshader| it.size() as u64);
        Ok(((Figures { overrides, preshader_bytes, ..figures }, preshader), output))
    }

    fn optimize_spirv(&self, input: &[u8]) -> Result<(Findings, Vec<u8>), ShaderError> {
        let original = spirv::words_of(input)?;
        let (mut words, mut report) = self.optimizer.optimize_spirv(&original)?;
        let mut preshader = report.preshader.take();
        let mut figures = Figures::from(report);
        if let Some(driver) = self.judge.as_ref().filter(|_| words != original) {
            let measure = || driver.measure(&bytes_like(input, &words));
            let objection = driver.measure(input).map(|before| match measure() {
                Ok(after) => after.regression_from(&before),
                Err(cause) => Some(cause.to_string()),
            });
            match objection {
                Ok(None) => {}
                Ok(Some(reason)) => {
                    figures = figures.unchanged(format!("the original is kept: {reason}"));
                    figures.restored = true;
                    (words, preshader) = (original, None);
                }
                Err(cause) => figures.notes.push(format!("not measured: {cause}")),
            }
        }
        if self.strip_debug {
            words = optimize::without_debug(&words)?;
        }
        Ok(((figures, preshader), bytes_like(input, &words)))
    }
}

/// WGSL as SPIR-V, with the overrides that it has, and any other input as it is.
#[cfg_attr(not(feature = "wgsl"), allow(unused_variables))]
pub fn compile<'a>(
    format: Format,
    input: &'a [u8],
    options: &WgslOptions,
) -> Result<(Cow<'a, [u8]>, Vec<String>), ShaderError> {
    match format {
        Format::Spirv | Format::Sx => Ok((input.into(), Vec::new())),
        #[cfg(feature = "wgsl")]
        Format::Wgsl => {
            let (words, overrides) = crate::wgsl::compile(&files::decode_text(input), options)?;
            Ok((bytes_like(input, &words).into(), overrides))
        }
        #[cfg(not(feature = "wgsl"))]
        Format::Wgsl => Err(ShaderError::NoWgsl),
    }
}
