//! The pipeline, from a shader to a cheaper one.

mod error;
mod module;
mod options;
mod passes;
mod report;
mod rounds;
mod stopwatch;
mod trace;

pub use error::Error;
pub(crate) use error::guarded;
pub(crate) use module::without_debug;
pub use options::{FloatMode, Options};
pub use report::Report;
pub(crate) use stopwatch::Stopwatch;
pub(crate) use trace::{Event, Pass, Trace};

use crate::ir::{Function, Schedule, Ty};
use crate::text;
use rounds::Rounds;
use stopwatch::Phase;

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
            let (options, notes) = self.options.vetted();
            let (words, mut report) = module::optimize(words, &options)?;
            report.notes.extend(notes);
            Ok((if self.options.strip_debug { without_debug(&words)? } else { words }, report))
        })
    }

    /// Optimizes a shader in the `.sx` text form.
    pub fn optimize_text(&self, source: &str) -> Result<(String, Report), Error> {
        guarded(|| {
            let mut shader = self.options.timed(Phase::Read, || text::parse(source))?;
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
            Ok((self.options.timed(Phase::Emit, || text::print(&shader)), report))
        })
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
        let (options, notes) = self.options.vetted();
        report.notes.extend(notes);
        let mut rounds = Rounds::new(&options, types, "the shader", report);
        let before = rounds.price(function);
        Some(rounds.run(function, before, None)?.schedule)
    }
}
