//! The steps that a SPIR-V module goes through.

use super::rounds::Rounds;
use super::stopwatch::Phase;
use super::{Error, Event, FloatMode, Options, Report};
use crate::extract;
use crate::spirv::{self, Census, Module, Optimized, Shader, Style, Unsupported};

pub fn optimize(words: &[u32], options: &Options) -> Result<(Vec<u32>, Report), Error> {
    let module = options.timed(Phase::Read, || Module::read(words)).map_err(Error::of_spirv)?;
    let must_lower = !options.target.has_scalar_bfe
        && !options.target.has_vector_bfe
        && module.has_bitfield_extracts();
    let mut report = Report::default();
    let optimized = match improve(module, options, &mut report) {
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

pub fn without_debug(words: &[u32]) -> Result<Vec<u32>, Error> {
    let mut module = Module::read(words).map_err(Error::of_spirv)?;
    spirv::strip_debug(&mut module);
    Ok(module.write())
}

/// The new words, or `None` if they would be no better.
fn improve(
    module: Module,
    options: &Options,
    report: &mut Report,
) -> Result<Option<Vec<u32>>, Unsupported> {
    let mut shader = options.timed(Phase::Prepare, || Shader::prepare(module))?;
    let exact = options
        .timed(Phase::Lift, || has_hash_and_calls(&shader, options))
        .then(|| Options { float: FloatMode::Exact, ..options.clone() });
    let options = exact.as_ref().unwrap_or(options);
    let mut is_better = false;
    for index in 0..shader.function_count() {
        is_better |= improve_function(&mut shader, index, options, report)?;
    }
    is_better.then(|| options.timed(Phase::Emit, || shader.finish())).transpose()
}

/// What feeds a hash cannot be traced through a call that stays, so nothing may be regrouped.
fn has_hash_and_calls(shader: &Shader, options: &Options) -> bool {
    let has_hash = |index| {
        let lifted = shader.lift(index, &options.assumptions, false);
        lifted.is_ok_and(|lifted| extract::has_hash(&lifted.function))
    };
    options.float == FloatMode::Module
        && shader.has_calls()
        && (0..shader.function_count()).any(has_hash)
}

/// Tells whether the function became better.
fn improve_function(
    shader: &mut Shader,
    index: usize,
    options: &Options,
    report: &mut Report,
) -> Result<bool, Unsupported> {
    let (name, types) = (shader.function_name(index), shader.usable_types());
    let lift = |shader: &Shader| {
        let wants_names = options.trace.is_some();
        options.timed(Phase::Lift, || shader.lift(index, &options.assumptions, wants_names))
    };
    let mut lifted = match lift(shader) {
        Ok(lifted) => lifted,
        Err(census) => {
            report.count(census);
            report.notes.push(format!(
                "{name} is left as it is: it has no body, or an instruction outside the known grammar"
            ));
            return Ok(false);
        }
    };
    report.count(std::mem::take(&mut lifted.census));
    report.assumptions.append(&mut lifted.assumed);
    let mut rounds = Rounds::new(options, &types, &name, report);
    let before = rounds.price(&lifted.function);
    if options.float == FloatMode::Module
        && options.timed(Phase::Prepare, || shader.reorder_matrix_chains(index))
    {
        lifted = lift(shader).map_err(|_| Unsupported::Types)?;
        *report.rules.entry("matrix-chain".to_owned()).or_default() += 1;
        rounds = Rounds::new(options, &types, &name, report);
    }
    options.record(|| Event::Started {
        name: name.clone(),
        function: lifted.function.clone(),
        names: shader.names(index, &lifted).into_iter().collect(),
        lines: shader.lines(index),
    });
    let outcome = rounds.run(&mut lifted.function, before).ok_or(Unsupported::Dominance)?;
    let optimized = Optimized {
        ir: &mut lifted.function,
        origin: &lifted.origin,
        schedule: &outcome.schedule,
        style: Style { vector_bitfield_extracts: options.target.has_vector_bfe },
    };
    options.timed(Phase::Emit, || shader.emit(index, optimized))?;
    Ok(outcome.is_better)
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
