//! A solver process that reads SMT-LIB on its standard input.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use super::smt::Query;
use crate::ir::{Const, Ty};
use crate::sexp::{self, Datum, Sexp, datum};

/// z3's own strategy for each logic that most queries have.
const TACTICS: [(&str, &str); 3] = [("QF_BV", "qfbv"), ("QF_BVFP", "qffp"), ("QF_LIA", "smt")];

/// How much work one query may take, in z3's resource units. A million is roughly half a second.
#[derive(Clone, Copy, Debug)]
pub struct Effort(pub u64);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Impossible,
    /// With the value of each variable that the query declares.
    Possible(Vec<(usize, Const)>),
    Unknown,
}

/// The solver could not be used.
#[derive(Debug, thiserror::Error)]
pub enum SolverError {
    #[error("cannot start the solver `{command}`: {source}; install it, or name one with --solver")]
    Start { command: String, source: std::io::Error },
    #[error("the solver `{command}` stopped; it must read SMT-LIB from its standard input")]
    Stopped { command: String },
    #[error("the solver `{command}` answered `{reply}`")]
    Reply { command: String, reply: String },
}

/// Starts its process when first asked, and again after a timeout.
pub struct Solver {
    command: String,
    process: Option<Process>,
}

struct Process {
    child: Child,
    input: Sender<Vec<Datum>>,
    lines: Receiver<String>,
    /// It has answered queries since it was last reset.
    is_used: bool,
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Process {
    fn start(program: &str, args: &[&str]) -> std::io::Result<Self> {
        let mut command = Command::new(program);
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn()?;
        let (Some(mut stdin), Some(stdout)) = (child.stdin.take(), child.stdout.take()) else {
            return Err(std::io::ErrorKind::BrokenPipe.into());
        };
        // Both pipes have a thread, so that a solver that hangs cannot block its caller.
        let (input, scripts) = channel::<Vec<Datum>>();
        let (output, lines) = channel();
        std::thread::spawn(move || {
            let text = |script: Vec<Datum>| {
                String::from_iter(script.iter().map(|line| line.text() + "\n"))
            };
            scripts.iter().try_for_each(|script| stdin.write_all(text(script).as_bytes()))
        });
        std::thread::spawn(move || {
            BufReader::new(stdout)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| output.send(line))
        });
        Ok(Self { child, input, lines, is_used: false })
    }

    /// Sends `script`, and reads one reply, which may span lines.
    fn exchange(&self, script: Vec<Datum>, patience: Duration) -> Result<String, RecvTimeoutError> {
        self.input.send(script).map_err(|_| RecvTimeoutError::Disconnected)?;
        let deadline = Instant::now() + patience;
        let mut reply = String::new();
        while reply.is_empty() || reply.matches('(').count() > reply.matches(')').count() {
            let line =
                self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now()))?;
            if !matches!(line.trim(), "" | "success" | "unsupported") {
                reply = format!("{reply} {}", line.trim());
            }
        }
        Ok(reply.trim().to_owned())
    }
}

impl Solver {
    /// `command` is a program and its arguments, separated by spaces.
    pub fn new(command: &str) -> Self {
        Self { command: command.to_owned(), process: None }
    }

    fn is_z3(&self) -> bool {
        let program = self.command.split_whitespace().next().unwrap_or_default();
        Path::new(program).file_stem().is_some_and(|stem| stem == "z3")
    }

    fn start(&self) -> Result<Process, SolverError> {
        let mut words = self.command.split_whitespace();
        let program = words.next().unwrap_or_default();
        let mut args: Vec<&str> = words.collect();
        if self.is_z3() && !args.contains(&"-in") {
            args.push("-in");
        }
        Process::start(program, &args)
            .map_err(|source| SolverError::Start { command: self.command.clone(), source })
    }

    /// The command that limits a query's work, and how long to wait for the answer.
    /// z3 counts its work, so that a verdict does not depend on the machine's load.
    /// Its clock is only there for the few phases that it does not count.
    fn limits(&self, Effort(units): Effort) -> (Option<Datum>, Duration) {
        let wait = |seconds, micros| Duration::from_secs(seconds) + Duration::from_micros(micros);
        match self.is_z3() {
            true => (Some(datum!("set-option" ":rlimit" units)), wait(30, 20 * units)),
            false => (None, wait(5, 2 * units)),
        }
    }

    /// Makes later answers independent of earlier queries.
    pub fn forget(&mut self) {
        if let Some(process) = self.process.as_mut().filter(|process| process.is_used) {
            process.is_used = false;
            let _ = process.input.send(vec![datum!("reset")]);
        }
    }

    pub fn check(&mut self, query: &Query, effort: Effort) -> Result<Answer, SolverError> {
        // Resetting z3 takes longer than most queries, and its tactics need no declared logic.
        let tactic = TACTICS.iter().find(|(logic, _)| self.is_z3() && *logic == query.logic);
        if tactic.is_none() {
            self.forget();
        }
        let mut process = self.process.take().map_or_else(|| self.start(), Ok)?;
        let (limit, patience) = self.limits(effort);
        let options = (!process.is_used).then(|| datum!("set-option" ":produce-models" true));
        let (start, check, cleanup) = match tactic {
            Some((_, tactic)) => {
                let cleanup = vec![datum!("set-option" ":rlimit" 0), datum!("pop")];
                (datum!("push"), datum!("check-sat-using" tactic), cleanup)
            }
            None => (datum!("set-logic" {query.logic}), datum!("check-sat"), vec![datum!("reset")]),
        };
        let script = options.into_iter().chain([start]).chain(query.script.clone());
        process.is_used = tactic.is_some();
        let reply = match process.exchange(script.chain(limit).chain([check]).collect(), patience) {
            Ok(reply) => reply,
            Err(RecvTimeoutError::Timeout) => return Ok(Answer::Unknown),
            Err(RecvTimeoutError::Disconnected) => {
                return Err(SolverError::Stopped { command: self.command.clone() });
            }
        };
        let answer = match &*reply {
            "unsat" => Answer::Impossible,
            "unknown" | "timeout" => Answer::Unknown,
            "sat" if query.variables.is_empty() => Answer::Possible(Vec::new()),
            "sat" => {
                let names = query.variables.iter().map(|(index, _)| format!("v{index}"));
                let Ok(reply) = process.exchange(vec![datum!("get-value"([names]))], patience)
                else {
                    return Ok(Answer::Unknown);
                };
                read_model(&reply, &query.variables).map_or(Answer::Unknown, Answer::Possible)
            }
            // The limit can strike between commands, and then the process is of no further use.
            _ if reply.contains("resource limit") || reply.contains("canceled") => {
                return Ok(Answer::Unknown);
            }
            _ => return Err(SolverError::Reply { command: self.command.clone(), reply }),
        };
        self.process = process.input.send(cleanup).ok().map(|()| process);
        Ok(answer)
    }
}

fn read_model(reply: &str, variables: &[(usize, Ty)]) -> Option<Vec<(usize, Const)>> {
    let forms = sexp::parse(reply).ok()?;
    let [Sexp::List(pairs, _)] = &forms[..] else { return None };
    let read = |(pair, &(index, ty)): (&Sexp, &(usize, Ty))| {
        let value = pair.form()?.1.first()?;
        let bits = read_bits(value).map(|bits| Const::new(ty, bits));
        Some((index, bits.or_else(|| Some(Const::float(ty, read_real(value)?)))?))
    };
    pairs.iter().zip(variables).map(read).collect()
}

fn read_bits(value: &Sexp) -> Option<u64> {
    if let Some(("_", [digits, _])) = value.form() {
        return digits.atom()?.strip_prefix("bv")?.parse().ok();
    }
    match value.atom()?.split_at_checked(2)? {
        ("#x", digits) => u64::from_str_radix(digits, 16).ok(),
        ("#b", digits) => u64::from_str_radix(digits, 2).ok(),
        _ => value.atom()?.parse::<bool>().ok().map(u64::from),
    }
}

/// A rational. An algebraic number is not read.
fn read_real(value: &Sexp) -> Option<f64> {
    match value.form() {
        Some(("-", [magnitude])) => Some(-read_real(magnitude)?),
        Some(("/", [above, below])) => Some(read_real(above)? / read_real(below)?),
        _ => value.atom()?.parse().ok(),
    }
}
