//! The pipeline, from a shader to a cheaper one.

mod report;
mod rounds;

pub use report::Report;

pub use crate::assume::Assumptions;
use crate::ir::Ty;
use crate::rules::RuleSet;
use crate::sexp::TextError;
use crate::spirv::{Census, Module, Optimized, ReadError, Shader, Style, Unsupported};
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

/// What to optimize for, and what may be assumed.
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
    /// From 0 to 3: more time for more gain.
    pub effort: u8,
    /// For testing: extract a random member of each class, by this seed.
    pub(crate) scramble: Option<u64>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            target: Target::default(),
            float: FloatMode::default(),
            assumptions: Assumptions::default(),
            rules: RuleSet::builtin(),
            effort: 2,
            scramble: None,
        }
    }
}

/// Why a shader could not be optimized.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input is not a SPIR-V shader.
    #[error(transparent)]
    Spirv(#[from] ReadError),
    /// The input is not a well-formed `.sx` shader.
    #[error(transparent)]
    Text(#[from] TextError),
    /// The target lacks an instruction that the shader uses, and it could not be lowered.
    #[error("cannot lower bitfield extracts: {0}")]
    Lowering(String),
}

/// Optimizes shaders. Build it once and share it between threads.
#[derive(Clone, Debug, Default)]
pub struct Optimizer {
    options: Options,
}

impl Optimizer {
    /// An optimizer with these options.
    pub fn new(options: Options) -> Self {
        Self { options }
    }

    /// Optimizes a SPIR-V module, given in the host's byte order.
    /// Where there is nothing to gain, the result equals the input.
    pub fn optimize_spirv(&self, words: &[u32]) -> Result<(Vec<u32>, Report), Error> {
        let module = Module::read(words)?;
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

    /// Optimizes a shader in the `.sx` text form.
    pub fn optimize_text(&self, source: &str) -> Result<(String, Report), Error> {
        let mut shader = text::parse(source)?;
        let mut report = Report::default();
        shader.assume(&self.options.assumptions, &mut report.assumptions);
        let function = &mut shader.function;
        let live = function.live_values(&function.cfg());
        report.arithmetic = function
            .values()
            .filter(|&value| live[value.index()] && function.as_node(value).is_some())
            .count() as u64;
        report.lifted = report.arithmetic;
        let mut rounds = Rounds {
            options: &self.options,
            types: &Ty::ALL,
            name: "the shader",
            report: &mut report,
        };
        let before = rounds.price(function);
        rounds.run(function, before);
        Ok((text::print(&shader), report))
    }

    /// The new words, or `None` if they would be no better.
    fn optimize_module(
        &self,
        module: Module,
        report: &mut Report,
    ) -> Result<Option<Vec<u32>>, Unsupported> {
        let options = &self.options;
        let mut shader = Shader::prepare(module)?;
        let types = shader.usable_types();
        let mut is_better = false;
        for index in 0..shader.function_count() {
            let name = shader.function_name(index);
            let mut lifted = match shader.lift(index, &options.assumptions, false) {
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
                    .lift(index, &options.assumptions, false)
                    .map_err(|_| Unsupported::Types)?;
                *rounds.report.rules.entry("matrix-chain".to_owned()).or_default() += 1;
            }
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
