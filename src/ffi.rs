//! The C interface. `include/satura.h` documents it, and says what each pointer must be.

#![allow(unsafe_code)]

use std::error::Error;
use std::ffi::{CStr, CString, c_char, c_int};
use std::{ptr, slice};

use crate::panics::catch_panic;
use crate::{Assumptions, FloatMode, Optimizer, Options, RuleSet, Target};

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
    // SAFETY: `words` is null or has `word_count` words. `output` and `error` are null or writable.
    unsafe {
        status(error, || {
            if output.is_null() {
                return Err("the output is NULL".into());
            }
            output.write(Output::EMPTY);
            if words.is_null() || !words.is_aligned() {
                return Err("the words are NULL, or not aligned to 4 bytes".into());
            }
            let optimizer = optimizer.ok_or("the optimizer is NULL")?;
            let (words, report) =
                optimizer.optimize_spirv(slice::from_raw_parts(words, word_count))?;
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

fn set_option(options: &mut Options, name: &str, value: &str) -> Outcome {
    match (name, value) {
        ("target", _) => options.target = Target::builtin(value)?,
        ("target-text", _) => options.target = Target::parse(value)?,
        ("without", _) => options.target = options.target.clone().without(value)?,
        ("float", "module") => options.float = FloatMode::Module,
        ("float", "fast") => options.float = FloatMode::Fast,
        ("float", "exact") => options.float = FloatMode::Exact,
        ("float", _) => return Err("expected module or exact".into()),
        ("assume-text", _) => options.assumptions = Assumptions::parse(value)?,
        ("rules", _) => options.rules = RuleSet::load(value.as_ref())?,
        ("extra-rules-text", _) => options.rules.extend(&RuleSet::parse("extra.rules", value)?),
        ("effort", "0" | "1" | "2" | "3") => options.effort = value.parse()?,
        ("effort", _) => return Err("expected a number from 0 to 3".into()),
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
