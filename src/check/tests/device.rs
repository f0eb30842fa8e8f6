//! The interpreter agrees with lavapipe.

use rustc_hash::FxHashMap;

use super::generate::{Audience, FIRST_FLOAT, generate};
use super::lavapipe::run_compute;
use super::shrink::shrink;
use super::tools::{bytes_of, listing, load, repository, setting, validate};
use crate::check::cell::Marks;
use crate::check::decode::{Request, decode};
use crate::check::inputs::{Hints, Inputs, Recipe};
use crate::check::limits::Limits;
use crate::check::run::{End, Event, Machine, Site};
use crate::files;
use crate::spirv::{Module, Op};

/// The last store to each byte offset, unless the run has undefined behaviour.
fn interpret(module: &Module, words: &[u32]) -> Option<FxHashMap<u64, Event>> {
    let (hints, limits) = (Hints::default(), Limits::default());
    let entry = module.entry_points().next().unwrap();
    let request =
        Request { module, entry, specialization: None, tracks_latitude: true, original: module };
    let program = decode(request).unwrap();
    let (mut machine, mut stores) = (Machine::new(&program), FxHashMap::default());
    let inputs = Inputs::new(Recipe::fresh(0, 0), program.workgroup_size, &hints, &limits);
    for invocation in 0..program.workgroup_size[0] {
        machine.run(&program, &inputs.clone().alone(words, invocation.into()), 100_000_000);
        let trace = &machine.trace;
        if trace.end != End::Finished || trace.incidents.undefined_behaviour.is_some() {
            return None;
        }
        stores.extend(trace.effects.iter().filter_map(|event| match event.site {
            Site::Access(Op::Store, address) => Some((address.offset, *event)),
            _ => None,
        }));
    }
    Some(stores)
}

#[test]
fn every_case_gives_its_expected_words() {
    let root = repository("tests/cases");
    let mut judged = 0;
    for name in files::walk(&root, &["comp", "spvasm"]) {
        let path = root.join(name.unwrap());
        let text = std::fs::read_to_string(&path).unwrap();
        let words = |key: &str| -> Vec<u32> {
            let lines = text
                .lines()
                .filter_map(|line| line.trim_start_matches(['/', ';', ' ']).strip_prefix(key));
            let parse = |word: &str| {
                word.strip_prefix("0x").map_or(word.parse(), |hex| u32::from_str_radix(hex, 16))
            };
            lines.flat_map(str::split_whitespace).map(|word| parse(word).unwrap()).collect()
        };
        let (inputs, expected) = (words("in: "), words("out: "));
        if expected.is_empty() {
            continue;
        }
        let module = load(&path);
        let stores = interpret(&module, &inputs).unwrap_or_else(|| panic!("{path:?} is undefined"));
        let word =
            |at: usize| stores.get(&(4 * at as u64)).map_or(0, |event| event.cell.bits as u32);
        assert_eq!((0..expected.len()).map(word).collect::<Vec<_>>(), expected, "{path:?}");
        // A case says so where lavapipe departs from the specification.
        let on_device = run_compute(&bytes_of(&module.write()), &inputs, expected.len());
        assert!(on_device == expected || text.contains("Lavapipe"), "{path:?}: {on_device:x?}");
        judged += 1;
    }
    assert!(judged >= 25, "only {judged} cases");
}

/// How many exact and inexact values were compared, and those of each kind that differ.
#[derive(Default)]
struct Agreement {
    compared: [usize; 2],
    differing: [Vec<String>; 2],
}

fn agreement(module: &Module, words: &[u32]) -> Agreement {
    let mut agreement = Agreement::default();
    let Some(stores) = interpret(module, words) else { return agreement };
    let count = stores.keys().max().map_or(0, |last| last / 4 + 2);
    let on_device = run_compute(&bytes_of(&module.write()), words, count as usize);
    for (offset, Event { ty, cell, way, .. }) in stores {
        let (marks, at) = (cell.marks | way, offset as usize / 4);
        let bits = (u64::from(on_device[at]) | u64::from(on_device[at + 1]) << 32) & ty.mask();
        let (ours, theirs) = (ty.decode(cell.bits), ty.decode(bits));
        let is_open = Marks::UNDEFINED | Marks::FREE | Marks::NEGATIVE_REMAINDER;
        if marks.has(is_open) || ty.is_float() && !ours.is_finite() {
            continue;
        }
        // Vulkan bounds some functions only loosely, and lets a device flush small numbers.
        let is_inexact = marks.has(Marks::ROUNDED | Marks::LAX);
        let slack = (ours.abs() + 1.0) / 256.0 + 8.0 * (ours - cell.precise(ty)).abs();
        agreement.compared[usize::from(is_inexact)] += 1;
        if bits != cell.bits && !(is_inexact && ty.is_float() && (ours - theirs).abs() <= slack) {
            let difference =
                format!("byte {offset}: {} against {}", ty.show(cell.bits), ty.show(bits));
            agreement.differing[usize::from(is_inexact)].push(difference);
        }
    }
    agreement
}

#[test]
fn generated_shaders_give_what_lavapipe_gives() {
    let (mut compared, mut inexact) = ([0, 0], Vec::new());
    let first = setting("SATURA_SEED", 0);
    for seed in first..first + setting("SATURA_ON_DEVICE", 150) {
        let module = generate(seed, Audience::Device);
        validate(&module.write()).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let mut random = fastrand::Rng::with_seed(seed);
        let word = |at| match at < FIRST_FLOAT {
            true => (random.i32(..) >> random.u32(..32)) as u32,
            false => (random.f32() * 4.0 - 1.5).to_bits(),
        };
        let words: Vec<u32> = (0..2 * FIRST_FLOAT).map(word).collect();
        let found = agreement(&module, &words);
        if !found.differing[0].is_empty() {
            let small = shrink(module, |module| !agreement(module, &words).differing[0].is_empty());
            let differing = agreement(&small, &words).differing;
            panic!("seed {seed}: {differing:?} on {words:x?}\n{}", listing(&small.write()));
        }
        compared = [0, 1].map(|kind| compared[kind] + found.compared[kind]);
        inexact.extend(found.differing[1].iter().map(|text| format!("seed {seed}, {text}")));
    }
    println!(
        "compared {compared:?} exact and inexact values; {} of the latter differ",
        inexact.len()
    );
    assert!(compared.iter().all(|&count| count > 200), "{compared:?}");
    assert!(inexact.len() * 100 <= compared[1], "of {}: {inexact:#?}", compared[1]);
}
