//! The C interface. `include/satura.h` documents it, and says what each pointer must be.

#![allow(unsafe_code)]

use std::error::Error;
use std::ffi::{CStr, CString, c_char, c_int};
use std::{ptr, slice};

use crate::panics::catch_panic;
use crate::{
    Assumptions, FloatMode, Optimizer, Options, Preshader, RuleSet, Source, SourceKind, Target,
};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// `satura_output`.
#[repr(C)]
struct Output {
    words: *mut u32,
    word_count: usize,
    cost_before: f64,
    cost_after: f64,
}

impl Output {
    const EMPTY: Self =
        Self { words: ptr::null_mut(), word_count: 0, cost_before: 0.0, cost_after: 0.0 };
}

#[unsafe(no_mangle)]
extern "C" fn satura_new() -> Option<Box<Optimizer>> {
    catch_panic(Box::default).ok()
}

#[unsafe(no_mangle)]
extern "C" fn satura_free(optimizer: Option<Box<Optimizer>>) {
    drop(optimizer);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn satura_set_option(
    optimizer: Option<&mut Optimizer>,
    name: *const c_char,
    value: *const c_char,
    error: *mut *mut c_char,
) -> c_int {
    // SAFETY: the strings are null or terminated, and `error` is null or writable.
    unsafe {
        status(error, || {
            let (name, value) = (text(name, "name")?, text(value, "value")?);
            let options = &mut optimizer.ok_or("the optimizer is NULL")?.options;
            set_option(options, name, value).map_err(|cause| format!("{name}: {cause}").into())
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn satura_optimize(
    optimizer: Option<&Optimizer>,
    words: *const u32,
    word_count: usize,
    output: *mut Output,
    error: *mut *mut c_char,
) -> c_int {
    // SAFETY: the same promises, with no place for a preshader.
    unsafe {
        satura_optimize_with_preshader(optimizer, words, word_count, output, ptr::null_mut(), error)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn satura_optimize_with_preshader(
    optimizer: Option<&Optimizer>,
    words: *const u32,
    word_count: usize,
    output: *mut Output,
    preshader: *mut Option<Box<Handle>>,
    error: *mut *mut c_char,
) -> c_int {
    // SAFETY: `words` is null or has `word_count` words. The other pointers are null or writable.
    unsafe {
        status(error, || {
            if !preshader.is_null() {
                preshader.write(None);
            }
            if output.is_null() {
                return Err("the output is NULL".into());
            }
            output.write(Output::EMPTY);
            if words.is_null() || !words.is_aligned() {
                return Err("the words are NULL, or not aligned to 4 bytes".into());
            }
            let optimizer = optimizer.ok_or("the optimizer is NULL")?;
            if optimizer.options.preshader.is_some() && preshader.is_null() {
                return Err("a preshader needs satura_optimize_with_preshader".into());
            }
            let (words, report) =
                optimizer.optimize_spirv(slice::from_raw_parts(words, word_count))?;
            if let Some(made) = report.preshader {
                preshader.write(Some(Handle::new(made)?));
            }
            output.write(Output {
                word_count: words.len(),
                words: Box::into_raw(words.into_boxed_slice()).cast(),
                cost_before: report.cost_before,
                cost_after: report.cost_after,
            });
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn satura_free_output(output: Option<&mut Output>) {
    if let Some(output) = output.filter(|output| !output.words.is_null()) {
        // SAFETY: these are the parts of the box that `satura_optimize` gave away.
        drop(unsafe {
            Box::from_raw(ptr::slice_from_raw_parts_mut(output.words, output.word_count))
        });
        *output = Output::EMPTY;
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn satura_free_error(error: *mut c_char) {
    if !error.is_null() {
        // SAFETY: `status` made it with `CString::into_raw`.
        drop(unsafe { CString::from_raw(error) });
    }
}

/// `satura_preshader`.
struct Handle {
    preshader: Preshader,
    manifest: CString,
}

impl Handle {
    fn new(preshader: Preshader) -> Outcome<Box<Self>> {
        Ok(Box::new(Self { manifest: CString::new(preshader.to_json())?, preshader }))
    }
}

/// `satura_source`.
#[repr(C)]
struct SourceInfo {
    kind: u32,
    numbers: [u32; 2],
    size: u32,
}

#[unsafe(no_mangle)]
extern "C" fn satura_preshader_size(handle: Option<&Handle>) -> usize {
    handle.map_or(0, |handle| handle.preshader.size())
}

#[unsafe(no_mangle)]
extern "C" fn satura_preshader_manifest(handle: Option<&Handle>) -> *const c_char {
    handle.map_or(ptr::null(), |handle| handle.manifest.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn satura_preshader_source(handle: Option<&Handle>, index: usize) -> SourceInfo {
    let source = handle.and_then(|handle| handle.preshader.sources().get(index));
    let (kind, numbers) = match source.map(|source| source.kind) {
        None => (0, [0; 2]),
        Some(SourceKind::Uniform { set, binding }) => (1, [set, binding]),
        Some(SourceKind::PushConstants) => (2, [0; 2]),
        Some(SourceKind::Specialization { id, default }) => (3, [id, default]),
    };
    SourceInfo { kind, numbers, size: source.map_or(0, |source| source.size) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn satura_preshader_run(
    handle: Option<&Handle>,
    sources: *const *const u8,
    block: *mut u8,
    error: *mut *mut c_char,
) -> c_int {
    // SAFETY: `sources` is null or has a pointer for each source. Each of those, and `block`, is
    // null or has its size.
    unsafe {
        status(error, || {
            let preshader = &handle.ok_or("the preshader is NULL")?.preshader;
            if sources.is_null() || block.is_null() {
                return Err("the sources or the block are NULL".into());
            }
            let bytes = |(at, source): (usize, &Source)| match sources.add(at).read() {
                start if start.is_null() => &[][..],
                start => slice::from_raw_parts(start, source.size as usize),
            };
            let filled = preshader
                .run(&Vec::from_iter(preshader.sources().iter().enumerate().map(bytes)))?;
            block.copy_from(filled.as_ptr(), filled.len());
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
extern "C" fn satura_free_preshader(handle: Option<Box<Handle>>) {
    drop(handle);
}

fn set_option(options: &mut Options, name: &str, value: &str) -> Outcome {
    match (name, value) {
        ("target", _) => options.target = Target::builtin(value)?,
        ("target-text", _) => options.target = Target::parse(value)?,
        ("without", _) => options.target = options.target.clone().without(value)?,
        ("float", "module") => options.float = FloatMode::Module,
        ("float", "fast") => options.float = FloatMode::Fast,
        ("float", "exact") => options.float = FloatMode::Exact,
        ("float", _) => return Err("expected module, fast or exact".into()),
        ("assume-text", _) => options.assumptions = Assumptions::parse(value)?,
        ("rules", _) => options.rules = RuleSet::load(value.as_ref())?,
        ("extra-rules-text", _) => options.rules.extend(&RuleSet::parse("extra.rules", value)?),
        ("effort", "0" | "1" | "2" | "3") => options.effort = value.parse()?,
        ("effort", _) => return Err("expected a number from 0 to 3".into()),
        ("preshader", _) => options.preshader = Some(value.parse()?),
        ("preshader-bytes", _) => {
            options.preshader.as_mut().ok_or("set the preshader first")?.max_bytes =
                value.parse()?
        }
        ("strip-debug", _) => options.strip_debug = value.parse()?,
        _ => return Err("there is no such option".into()),
    }
    Ok(())
}

/// `string` must be null, or terminated and alive for `'a`.
unsafe fn text<'a>(string: *const c_char, what: &str) -> Outcome<&'a str> {
    if string.is_null() {
        return Err(format!("the {what} is NULL").into());
    }
    // SAFETY: the caller's promise.
    let text = unsafe { CStr::from_ptr(string) }.to_str();
    Ok(text.map_err(|_| format!("the {what} is not UTF-8"))?)
}

/// Runs `work`, and turns its failure or panic into 1 and a message.
/// `error` must be null or writable.
unsafe fn status(error: *mut *mut c_char, work: impl FnOnce() -> Outcome) -> c_int {
    let failure = catch_panic(work).unwrap_or_else(|panicked| Err(panicked.into())).err();
    if !error.is_null() {
        let message = failure.as_ref().map(|cause| cause.to_string().replace('\0', "\\0"));
        let message = message.and_then(|message| CString::new(message).ok());
        // SAFETY: the caller's promise.
        unsafe { error.write(message.map_or(ptr::null_mut(), CString::into_raw)) };
    }
    failure.is_some().into()
}
