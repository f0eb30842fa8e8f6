//! The pipeline, from a shader to a cheaper one.

mod report;
mod rounds;
mod trace;

pub use report::Report;
pub(crate) use trace::{Event, Trace};

pub use crate::assume::Assumptions;
use crate::extract;
use crate::ir::{Function, Schedule, Ty};
use crate::panics::catch_panic;
use crate::rules::RuleSet;
use crate::sexp::TextError;
use crate::spirv::{self, Census, Module, Optimized, ReadError, Shader, Style, Unsupported};
use crate::target::Target;
use crate::text;
use rounds::Rounds;

/// Which float rewrites are allowed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FloatMode {
    /// Whatever the shader's own decorations and execution modes allow.
    #[default]
    Module,
    /// Only those that keep every bit.
    Exact,
}

/// What to optimize for, and what may be assumed. Start from the default and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The costs to minimize.
    pub target: Target,
    /// Which float rewrites are allowed.
    pub float: FloatMode,
    /// Promises about inputs and the device.
    pub assumptions: Assumptions,
    /// The rewrite rules.
    pub rules: RuleSet,
    /// From 0 to 3: more time for more gain. A higher number counts as 3.
    pub effort: u8,
    /// Removes names, source text and line information from SPIR-V.
    pub strip_debug: bool,
    /// For testing: extract a random member of each class, by this seed.
    pub(crate) scramble: Option<u64>,
    /// For research: where each step is recorded.
    pub(crate) trace: Option<Trace>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            target: Target::default(),
            float: FloatMode::default(),
            assumptions: Assumptions::default(),
            rules: RuleSet::builtin(),
            effort: 2,
            strip_debug: false,
            scramble: None,
            trace: None,
        }
    }
}

/// Why a shader could not be optimized.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input is not a SPIR-V shader.
    #[error("{0}")]
    Spirv(String),
    /// The input is not a well-formed `.sx` shader.
    #[error(transparent)]
    Text(#[from] TextError),
    /// The target lacks an instruction that the shader uses, and it could not be lowered.
    #[error("cannot lower bitfield extracts: {0}")]
    Lowering(String),
    /// A [`Builder`](crate::host::Builder) was given something that makes no well-formed function.
    #[error("{0}")]
    Function(String),
    /// A bug in satura. The optimizer is still fit for other shaders.
    #[error("internal error, please report it with this shader: {0}")]
    Internal(String),
}

impl Error {
    fn of_spirv(cause: ReadError) -> Self {
        Self::Spirv(cause.to_string())
    }
}

/// Keeps a panic from unwinding into the host.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_panic(work).map_err(|panicked| Error::Internal(panicked.0))?
}

pub(crate) fn without_debug(words: &[u32]) -> Result<Vec<u32>, Error> {
    let mut module = Module::read(words).map_err(Error::of_spirv)?;
    spirv::strip_debug(&mut module);
    Ok(module.write())
}

/// Optimizes shaders. Build it once and share it between threads.
#[derive(Clone, Debug, Default)]
pub struct Optimizer {
    pub(crate) options: Options,
}

impl Optimizer {
    /// An optimizer with these options.
    pub fn new(options: Options) -> Self {
        Self { options }
    }

    pub(crate) fn options(&self) -> &Options {
        &self.options
    }

    /// Optimizes a SPIR-V module, given in the host's byte order.
    /// Where there is nothing to gain or to strip, the result equals the input.
    pub fn optimize_spirv(&self, words: &[u32]) -> Result<(Vec<u32>, Report), Error> {
        guarded(|| {
            let (words, report) = self.optimize_words(words)?;
            Ok((if self.options.strip_debug { without_debug(&words)? } else { words }, report))
        })
    }

    /// Optimizes a shader in the `.sx` text form.
    pub fn optimize_text(&self, source: &str) -> Result<(String, Report), Error> {
        guarded(|| {
            let mut shader = text::parse(source)?;
            let mut report = Report::default();
            shader.assume(&self.options.assumptions, &mut report.assumptions);
            self.options.record(|| Event::Started {
                name: "the shader".to_owned(),
                function: shader.function.clone(),
                names: shader
                    .names
                    .values
                    .iter()
                    .rev()
                    .map(|(name, at)| (*at, name.clone()))
                    .collect(),
                lines: Default::default(),
            });
            self.optimize_ir(&mut shader.function, &Ty::ALL, &mut report);
            Ok((text::print(&shader), report))
        })
    }

    fn optimize_words(&self, words: &[u32]) -> Result<(Vec<u32>, Report), Error> {
        let module = Module::read(words).map_err(Error::of_spirv)?;
        let must_lower = !self.options.target.has_scalar_bfe
            && !self.options.target.has_vector_bfe
            && module.has_bitfield_extracts();
        let mut report = Report::default();
        let optimized = match self.optimize_module(module, &mut report) {
            Ok(optimized) => optimized,
            Err(cause) if must_lower => return Err(Error::Lowering(cause.to_string())),
            Err(cause) => {
                report.notes.push(format!("the module is left as it is: {cause}"));
                None
            }
        };
        if optimized.is_none() {
            report.cost_after = report.cost_before;
            report.rules.clear();
        }
        Ok((optimized.unwrap_or_else(|| words.to_vec()), report))
    }

    /// Optimizes a function that is a whole shader. New operations have one of `types`.
    pub(crate) fn optimize_ir(
        &self,
        function: &mut Function,
        types: &[Ty],
        report: &mut Report,
    ) -> Option<Schedule> {
        let live = function.live_values(&function.cfg());
        report.arithmetic = function
            .values()
            .filter(|&value| live[value.index()] && function.as_node(value).is_some())
            .count() as u64;
        report.lifted = report.arithmetic;
        let mut rounds = Rounds { options: &self.options, types, name: "the shader", report };
        let before = rounds.price(function);
        Some(rounds.run(function, before)?.schedule)
    }

    /// The new words, or `None` if they would be no better.
    fn optimize_module(
        &self,
        module: Module,
        report: &mut Report,
    ) -> Result<Option<Vec<u32>>, Unsupported> {
        let mut shader = Shader::prepare(module)?;
        // What feeds a hash cannot be traced through a call that stays.
        let has_hash = |index| {
            shader
                .lift(index, &self.options.assumptions, false)
                .is_ok_and(|lifted| extract::has_hash(&lifted.function))
        };
        let exact = (shader.has_calls() && (0..shader.function_count()).any(has_hash))
            .then(|| Options { float: FloatMode::Exact, ..self.options.clone() });
        let options = exact.as_ref().unwrap_or(&self.options);
        let types = shader.usable_types();
        let mut is_better = false;
        for index in 0..shader.function_count() {
            let name = shader.function_name(index);
            let mut lifted = match shader.lift(index, &options.assumptions, options.trace.is_some())
            {
                Ok(lifted) => lifted,
                Err(census) => {
                    report.count(census);
                    report.notes.push(format!("{name} is left as it is: it has no body, or an instruction outside the known grammar"));
                    continue;
                }
            };
            report.count(std::mem::take(&mut lifted.census));
            report.assumptions.append(&mut lifted.assumed);
            let mut rounds = Rounds { options, types: &types, name: &name, report };
            let before = rounds.price(&lifted.function);
            if options.float == FloatMode::Module && shader.reorder_matrix_chains(index) {
                lifted = shader
                    .lift(index, &options.assumptions, options.trace.is_some())
                    .map_err(|_| Unsupported::Types)?;
                *rounds.report.rules.entry("matrix-chain".to_owned()).or_default() += 1;
            }
            options.record(|| Event::Started {
                name: name.clone(),
                function: lifted.function.clone(),
                names: shader.names(index, &lifted).into_iter().collect(),
                lines: shader.lines(index),
            });
            let outcome = rounds.run(&mut lifted.function, before).ok_or(Unsupported::Dominance)?;
            is_better |= outcome.is_better;
            let style = Style { vector_bitfield_extracts: options.target.has_vector_bfe };
            shader.emit(
                index,
                Optimized {
                    ir: &mut lifted.function,
                    origin: &lifted.origin,
                    schedule: &outcome.schedule,
                    style,
                },
            )?;
        }
        is_better.then(|| shader.finish()).transpose()
    }
}

impl Report {
    fn count(&mut self, census: Census) {
        self.arithmetic += census.lifted + census.opaque.values().sum::<u64>();
        self.lifted += census.lifted;
        for (name, count) in census.opaque {
            *self.opaque.entry(name).or_default() += count;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        let result: Result<(), Error> = guarded(|| panic!("no such class"));
        assert!(matches!(result, Err(Error::Internal(message)) if message == "no such class"));
    }
}
