//! The steps that a SPIR-V module goes through.

use super::error::Error;
use super::options::{FloatMode, Options};
use super::report::Report;
use super::rounds::{Rounds, Verdict};
use super::stopwatch::Phase;
use super::trace::Event;
use crate::cost::{Cost, INSTRUCTION};
use crate::spirv::{self, Census, Inlining, Module, Optimized, Shader, Style, Unsupported};

/// A driver finds the entry of a small table by a comparison and a move for each.
const TABLE_ENTRY: Cost = 2 * INSTRUCTION;
/// Growing by some share weighs as much as costing this much of that share more.
const SIZE_WEIGHT: f64 = 0.1;
/// The share that a new module must save, after paying for its growth. Below it lies the model's
/// noise, which would lead each further run to yet another form.
const LEAST_SAVING: f64 = 0.02;
/// A smaller gain is taken if the module loses this share of its size, which noise does not do.
const LEAST_SHRINKAGE: f64 = 0.01;
/// In a shader of more instructions, any new spelling moves a driver's count by a few.
const SHORT: f64 = 100.0;
/// This many instructions stand out from that noise in a shader of any length.
const CLEAR_SAVING: f64 = 16.0;

/// The new words of a module, and whether something had to change whatever it gains.
struct Improved {
    words: Vec<u32>,
    is_forced: bool,
}

impl Improved {
    fn pays_for_its_size(&self, original: &[u32], report: &Report) -> bool {
        let saved = report.cost_before - report.cost_after;
        let gain = saved / report.cost_before;
        let growth = self.words.len() as f64 / original.len() as f64 - 1.0;
        self.is_forced
            || gain - SIZE_WEIGHT * growth.max(0.0) >= LEAST_SAVING
            || -growth >= LEAST_SHRINKAGE && (report.cost_after < SHORT || saved >= CLEAR_SAVING)
    }

    /// Less inlining finds nothing new, but it can undo growth or make the shader short.
    fn may_pay_if_smaller(&self, original: &[u32], report: &Report) -> bool {
        self.words.len() > original.len() || report.cost_after < 2.0 * SHORT
    }
}

pub fn optimize(words: &[u32], options: &Options) -> Result<(Vec<u32>, Report), Error> {
    let mut report = Report::default();
    for inlining in [Inlining::Generous, Inlining::Free] {
        let module = options.timed(Phase::Read, || Module::read(words)).map_err(Error::of_spirv)?;
        if let Some(taken) = options.preshader.filter(|&it| module.has_binding(it)) {
            return Err(Error::BindingTaken(taken.set, taken.binding));
        }
        let must_lower = !options.target.has_scalar_bfe
            && !options.target.has_vector_bfe
            && module.has_bitfield_extracts();
        let may_inline_less = module.functions.len() > 1 && inlining == Inlining::Generous;
        report = Report::default();
        options.trace.iter().for_each(|trace| _ = trace.take());
        match improve(module, inlining, options, &mut report) {
            Ok(Some(new)) if new.pays_for_its_size(words, &report) => {
                return Ok((new.words, report));
            }
            Ok(Some(new)) if may_inline_less && new.may_pay_if_smaller(words, &report) => continue,
            Ok(Some(_)) => report
                .notes
                .push("the module is left as it is: its gain is too small for its size".into()),
            Ok(None) => {}
            Err(cause) if must_lower => return Err(Error::Lowering(cause.to_string())),
            Err(cause) => report.notes.push(format!("the module is left as it is: {cause}")),
        }
        break;
    }
    report.cost_after = report.cost_before;
    report.rules.clear();
    report.preshader = None;
    Ok((words.to_vec(), report))
}

pub fn without_debug(words: &[u32]) -> Result<Vec<u32>, Error> {
    let mut module = Module::read(words).map_err(Error::of_spirv)?;
    spirv::strip_debug(&mut module);
    Ok(module.write())
}

/// The new words, or `None` if they would be no better.
fn improve(
    module: Module,
    inlining: Inlining,
    options: &Options,
    report: &mut Report,
) -> Result<Option<Improved>, Unsupported> {
    let mut shader =
        options.timed(Phase::Prepare, || Shader::prepare(module, inlining, options.promises()))?;
    shader.table_words = options.target.table_words;
    options.preshader.inspect(|&preshader| shader.start_preshader(preshader));
    let mut verdict = Verdict::NoBetter;
    for index in 0..shader.function_count() {
        verdict = verdict.max(improve_function(&mut shader, index, options, report)?);
    }
    if verdict == Verdict::NoBetter {
        return Ok(None);
    }
    let words;
    (words, report.preshader) = options.timed(Phase::Emit, || shader.finish())?;
    Ok(Some(Improved { words, is_forced: verdict == Verdict::Forced }))
}

fn improve_function(
    shader: &mut Shader,
    index: usize,
    options: &Options,
    report: &mut Report,
) -> Result<Verdict, Unsupported> {
    let (name, types) = (shader.function_name(index), shader.usable_types());
    // Two passes must split a position alike, whatever either gains.
    let moved = shader.split_invariant(index, &options.target);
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
            return Ok(Verdict::NoBetter);
        }
    };
    report.count(std::mem::take(&mut lifted.census));
    report.assumptions.append(&mut lifted.assumed);
    let mut rounds = Rounds::new(options, &types, &name, report);
    let before = rounds.price(&lifted.function)
        + lifted.table_entries as Cost * TABLE_ENTRY
        + moved.unwrap_or(0);
    if options.float != FloatMode::Exact
        && !options.promises().need_proof()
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
    let outcome = rounds
        .run(
            &mut lifted.function,
            before,
            shader.preshader().map(|builder| (&lifted.inputs, builder)),
        )
        .ok_or(Unsupported::Dominance)?;
    let optimized = Optimized {
        ir: &mut lifted.function,
        origin: &lifted.origin,
        schedule: &outcome.schedule,
        loads: &outcome.loads,
        style: Style { vector_bitfield_extracts: options.target.has_vector_bfe },
    };
    options.timed(Phase::Emit, || shader.emit(index, optimized))?;
    Ok(if moved.is_some() { Verdict::Forced } else { outcome.verdict })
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
