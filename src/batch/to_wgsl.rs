//! WGSL to optimized WGSL.
//!
//! The way back from SPIR-V is naga's, and not every shader survives it. So the result is compiled
//! again, and is used only if it has the source's interface, costs less and checks the same.

use super::report::Figures;
use crate::check::{self, Settings, Tolerance, Verdict};
use crate::optimize::{FloatMode, Optimizer};
use crate::spirv::Module;
use crate::wgsl::{self, Portable, WgslError, WgslOptions};

pub fn convert(
    source: &str,
    optimizer: &Optimizer,
    options: &WgslOptions,
) -> Result<(Figures, String), WgslError> {
    let portable = Portable::of(source, options)?;
    let mut figures = Figures::default();
    let (figures, text) = match improve(source, &portable, optimizer, options, &mut figures) {
        Ok(text) => (figures, text),
        Err(reason) => {
            (figures.unchanged(format!("the source is left as it is: {reason}")), portable.source)
        }
    };
    Ok((Figures { overrides: portable.overrides, ..figures }, text))
}

fn improve(
    source: &str,
    portable: &Portable,
    optimizer: &Optimizer,
    options: &WgslOptions,
    figures: &mut Figures,
) -> Result<String, Box<dyn std::error::Error>> {
    let words = portable.words.as_ref().map_err(Clone::clone)?;
    let (optimized, report) = optimizer.optimize_spirv(words)?;
    *figures = report.into();
    if optimized == *words {
        return Err("there is too little to gain".into());
    }
    let text = portable.write(&optimized)?;
    let again = Portable::of(&text, &WgslOptions::default())?.words?;
    figures.cost_after = optimizer.optimize_spirv(&again)?.1.cost_before;
    if figures.cost_after >= figures.cost_before {
        return Err("as WGSL the result costs no less".into());
    }
    let [old, new] = [source, &text].map(|text| wgsl::compile(text, options));
    let float = match optimizer.options().float {
        FloatMode::Module => Tolerance::Module,
        FloatMode::Exact => Tolerance::Exact,
        FloatMode::Fast => Tolerance::Fast,
    };
    let assumptions = optimizer.options().assumptions.clone();
    let settings = Settings { float, assumptions, ..Settings::default() };
    match check::check(&Module::read(&old?.0)?, &Module::read(&new?.0)?, &settings).verdict {
        Verdict::Same => Ok(text),
        Verdict::NotJudged => Err("the result cannot be checked".into()),
        Verdict::Different => Err("as WGSL the result differs".into()),
    }
}
