//! A record of the optimizer's steps, for the commands that study them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use crate::accuracy::Refusal;
use crate::cost::Cost;
use crate::egraph::{ClassId, Member, Round, Saturated};
use crate::ir::{Function, Point, Ty, Value};

/// The one-way steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    LowerExtracts,
    FoldBranches,
    DropLoopGuards,
    EndSingleTrips,
    Decide,
    Flatten,
    MergeTwinPhis,
    SplitCounters,
    SplitShifts,
    LiftFlags,
    SinkLikeArms,
    Expand,
    Contract,
    ExpandArctangents,
    Strengthen,
    PruneMinMax,
    DropUnusedBits,
    Tabulate,
    Preshader,
}

#[derive(Debug)]
pub enum Event {
    Started {
        name: String,
        function: Function,
        names: BTreeMap<Value, String>,
        lines: BTreeMap<Point, String>,
    },
    /// A one-way step changed the function to this. Recorded only if applications are logged.
    Passed(Pass, Function),
    /// With the function as the round found it.
    Saturated(Round, Function, Saturated),
    /// The cheaper forms that the algebra round found and a promise refused.
    Refused(BTreeMap<ClassId, Refusal>),
    /// The members that were then chosen, if applications are logged, and the result.
    Extracted(Vec<(ClassId, Ty, Member)>, Function),
    /// The steps so far made it no cheaper, and it is again as given here.
    Reverted(Function),
    /// With what it cost before and after.
    Finished(Function, [Cost; 2]),
}

/// Clones share their events.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    events: Arc<Mutex<Vec<Event>>>,
    pub(super) log_space: usize,
}

impl Trace {
    /// Each round logs up to `log_space` applications of rules.
    pub fn new(log_space: usize) -> Self {
        Self { log_space, ..Self::default() }
    }

    pub fn take(&self) -> Vec<Event> {
        self.events.lock().map(|mut events| std::mem::take(&mut *events)).unwrap_or_default()
    }

    pub(super) fn record(&self, event: Event) {
        if let Ok(mut events) = self.events.lock() {
            events.push(event);
        }
    }
}
