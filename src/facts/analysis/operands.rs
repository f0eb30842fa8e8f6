//! What conditions say about an operand at one of its users.

use crate::facts::Facts;
use crate::ir::Value;

/// By user, the operands that are known better there than at their own homes.
pub struct GuardedOperands(Vec<Vec<(Value, Facts)>>);

impl GuardedOperands {
    pub fn new(value_count: usize) -> Self {
        Self(vec![Vec::new(); value_count])
    }

    pub fn get(&self, user: Value, operand: Value) -> Option<&Facts> {
        let guarded = self.0.get(user.index())?;
        guarded.iter().find(|(value, _)| *value == operand).map(|(_, facts)| facts)
    }

    pub fn set(&mut self, user: Value, operand: Value, facts: Option<Facts>) {
        let guarded = &mut self.0[user.index()];
        guarded.retain(|(value, _)| *value != operand);
        if let Some(facts) = facts {
            guarded.reserve_exact(1);
            guarded.push((operand, facts));
        }
    }
}
