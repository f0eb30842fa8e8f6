//! Random control flow and functions.

use rspirv::spirv::{SelectionControl, StorageClass};

use super::builder::{Plain, ids, literals};
use super::generator::Generator;
use super::scope::{Callee, Layout, Variable};
use crate::spirv::{Id, Op, Operand};

impl Generator {
    pub(super) fn statements(&mut self, count: u32, depth: u32) {
        for _ in 0..count {
            if self.is_hazardous() && self.chance(50) {
                self.light_branch();
            }
            match self.random.u32(..if depth == 0 { 11 } else { 20 }) {
                0..=1 => {
                    let layout = self.layout(2);
                    self.declare(layout);
                }
                2..=5 => {
                    if let Some((pointer, ty, _)) = self.any_part() {
                        let value = self.value(ty, 2);
                        self.code.emit(Op::Store, 0, ids([pointer, value]));
                        self.debug_value(ty, value);
                    }
                }
                6..=8 => self.show_something(),
                9..=10 => self.call(),
                11..=14 => self.branch(depth - 1),
                15 => self.guarded_division(),
                16..=18 => self.counted_loop(depth - 1),
                _ => self.switch(depth - 1),
            }
        }
    }

    /// Generates the inside of a construct, whose values and variables do not outlive it.
    fn nested<R>(&mut self, inside: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.scope.clone();
        let result = inside(self);
        self.scope = outer;
        result
    }

    /// Ends an arm, at `next` or by leaving early. Returns whether it went to `next`.
    fn end_arm(&mut self, next: Id, following: Id, may_leave: bool) -> bool {
        match self.random.u32(..if may_leave { 9 } else { 1 }) {
            6 | 7 if !self.scope.exits.is_empty() => {
                let exit = self.scope.exits[self.random.usize(..self.scope.exits.len())];
                self.code.jump(exit, following);
            }
            8 if self.is_fragment && self.chance(30) => self.code.end(Op::Kill, [], following),
            5 | 8 => self.leave(following),
            _ => {
                self.code.jump(next, following);
                return true;
            }
        }
        false
    }

    fn leave(&mut self, following: Id) {
        match self.scope.result.map(|ty| self.value(ty, 2)) {
            Some(value) => self.code.end(Op::ReturnValue, ids([value]), following),
            None => self.code.end(Op::Return, [], following),
        }
    }

    pub(super) fn select_by(&mut self, condition: Id) -> [Id; 3] {
        let [then, otherwise, merge] = [(); 3].map(|()| self.code.id());
        let controls = [SelectionControl::FLATTEN, SelectionControl::DONT_FLATTEN];
        let control =
            if self.is_hazardous() && self.chance(40) { self.pick(&controls).bits() } else { 0 };
        self.code.emit(Op::SelectionMerge, 0, [Operand::Id(merge), Operand::Literal(control)]);
        self.code.end(Op::BranchConditional, ids([condition, then, otherwise]), then);
        [then, otherwise, merge]
    }

    fn branch(&mut self, depth: u32) {
        let (condition, ty) = (self.value(Plain::BOOL, 1), self.plain_type());
        let [_, otherwise, merge] = self.select_by(condition);
        let (has_phi, leaving) = (self.chance(35), self.random.usize(..2));
        let (kept, mut incoming, mut kept_incoming) =
            (self.kept_phi_kind(), Vec::new(), Vec::new());
        for (arm, following) in [otherwise, merge].into_iter().enumerate() {
            self.nested(|this| {
                let count = this.random.u32(..3 - arm as u32);
                this.statements(count, depth);
                let edge = [if has_phi { this.value(ty, 1) } else { 0 }, this.code.label];
                let kept_edge = [kept.map_or(0, |kind| this.kept_phi_input(kind)), this.code.label];
                if this.end_arm(merge, following, arm == leaving) {
                    incoming.extend(edge);
                    kept_incoming.extend(kept_edge);
                }
            });
        }
        let phi = has_phi.then(|| self.op(Op::Phi, ty, &incoming));
        if let Some(kind) = kept {
            self.kept_phi(kind, kept_incoming);
        }
        if let Some(phi) = phi {
            self.show(ty, phi);
        }
    }

    /// A division that must stay under its guard.
    fn guarded_division(&mut self) {
        let (x, y, zero) =
            (self.value(Plain::WORD, 1), self.value(Plain::WORD, 1), self.code.word(0));
        let (condition, op) =
            (self.op(Op::INotEqual, Plain::BOOL, &[y, zero]), self.pick(&[Op::UDiv, Op::UMod]));
        let [then, otherwise, merge] = self.select_by(condition);
        let quotient = self.op(op, Plain::WORD, &[x, y]);
        self.code.jump(merge, otherwise);
        self.code.jump(merge, merge);
        let phi = self.op(Op::Phi, Plain::WORD, &[quotient, then, x, otherwise]);
        self.show(Plain::WORD, phi);
    }

    fn counted_loop(&mut self, depth: u32) {
        let [header, test, body, latch, merge] = [(); 5].map(|()| self.code.id());
        let word = self.code.ty(Plain::WORD);
        let counter = self.code.variable(StorageClass::Function, word, None);
        let (first, step) = (self.pick(&[0, 0, 1]), self.pick(&[1, 1, 2]));
        let [first, step] = [first, step].map(|value| self.code.word(value));
        let (bound, is_test_first) = (self.index_below(6), self.chance(75));
        let compare = self.pick(&[Op::ULessThan, Op::SLessThan, Op::ULessThanEqual]);
        let goes_on = |this: &mut Self| {
            let count = this.op(Op::Load, Plain::WORD, &[counter]);
            this.scope.values.push((Plain::WORD, count));
            this.op(compare, Plain::BOOL, &[count, bound])
        };
        self.code.emit(Op::Store, 0, ids([counter, first]));
        self.code.jump(header, header);
        self.code.emit(Op::LoopMerge, 0, ids([merge, latch]).chain(literals([0])));
        self.code.jump(test, test);
        self.nested(|this| {
            let condition = goes_on(this);
            match is_test_first {
                true => this.code.end(Op::BranchConditional, ids([condition, body, merge]), body),
                false => this.code.jump(body, body),
            }
            this.scope.exits = vec![merge, latch];
            let count = this.random.u32(1..4);
            this.statements(count, depth);
            this.code.jump(latch, latch);
            let count = this.op(Op::Load, Plain::WORD, &[counter]);
            let next = this.op(Op::IAdd, Plain::WORD, &[count, step]);
            this.code.emit(Op::Store, 0, ids([counter, next]));
            match (!is_test_first).then(|| goes_on(this)) {
                Some(condition) => {
                    this.code.end(Op::BranchConditional, ids([condition, header, merge]), merge)
                }
                None => this.code.jump(header, merge),
            }
        });
    }

    fn switch(&mut self, depth: u32) {
        let selector =
            if self.chance(50) { self.index_below(5) } else { self.value(Plain::WORD, 1) };
        let labels: Vec<Id> = (0..self.random.u32(3..6)).map(|_| self.code.id()).collect();
        let (merge, last) = (labels[labels.len() - 1], labels.len() - 2);
        let has_default = self.chance(60);
        let mut operands = vec![
            Operand::Id(selector),
            Operand::Id(if has_default { labels[last] } else { merge }),
        ];
        for (value, &label) in (0..).zip(&labels[..last + usize::from(!has_default)]) {
            operands.extend([Operand::Literal(value), Operand::Id(label)]);
        }
        self.code.emit(Op::SelectionMerge, 0, [Operand::Id(merge), Operand::Literal(0)]);
        self.code.end(Op::Switch, operands, labels[0]);
        for (case, &following) in labels[1..].iter().enumerate() {
            self.nested(|this| {
                // A `continue` still leads to the loop, but a `break` ends the switch.
                this.scope.exits =
                    [merge].into_iter().chain(this.scope.exits.get(1).copied()).collect();
                this.statements(1, depth);
                let falls_through = case + 1 < last && this.chance(25);
                this.end_arm(if falls_through { following } else { merge }, following, case < last);
            });
        }
    }

    fn call(&mut self) {
        let Some(callee) = self.random.choice(&self.callees).cloned() else {
            return self.show_something();
        };
        let mut operands = vec![callee.id];
        for (ty, is_pointer) in callee.parameters {
            operands.push(if is_pointer {
                self.declare(Layout::Plain(ty))
            } else {
                self.value(ty, 1)
            });
        }
        let ty = self.result_type(callee.result);
        let value = self.code.emit(Op::FunctionCall, ty, ids(operands));
        if let Some(ty) = callee.result {
            self.show(ty, value);
        }
    }

    pub(super) fn result_type(&mut self, result: Option<Plain>) -> Id {
        match result {
            Some(ty) => self.code.ty(ty),
            None => self.code.intern(Op::TypeVoid, 0, []),
        }
    }

    pub(super) fn callee(&mut self) {
        let result = self.chance(75).then(|| self.plain_type());
        let parameters: Vec<_> =
            (0..self.random.u32(1..4)).map(|_| (self.plain_type(), self.chance(50))).collect();
        let id = self.nested(|this| {
            let mut declared = Vec::new();
            for &(plain, is_pointer) in &parameters {
                let (id, mut ty, storage) =
                    (this.code.id(), this.code.ty(plain), StorageClass::Function);
                if is_pointer {
                    ty = this.code.pointer(storage, ty);
                    this.scope.variables.push(Variable {
                        id,
                        storage,
                        layout: Layout::Plain(plain),
                    });
                } else {
                    this.scope.values.push((plain, id));
                }
                declared.push((ty, id));
            }
            (this.scope.result, this.code.label) = (result, this.code.id());
            let count = this.random.u32(1..3);
            this.statements(count, 2);
            this.leave(0);
            let ty = this.result_type(result);
            this.code.function(ty, &declared)
        });
        self.callees.push(Callee { id, result, parameters });
    }
}
