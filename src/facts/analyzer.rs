//! Analyzing a function again only when it has changed.

use super::{Analysis, analyze};
use crate::ir::{Block, Function, Use};

/// Keeps the analysis of one function from step to step.
///
/// Values and leaves never change, so the uses and the blocks say whether it is still right.
#[derive(Default)]
pub struct Analyzer {
    last: Option<(Vec<Use>, Vec<Block>, Analysis)>,
}

impl Analyzer {
    /// The analysis of `function` as it is now. Finding that out walks it, so keep this out of loops.
    pub fn current(&mut self, function: &Function) -> &Analysis {
        self.last.take_if(|(uses, blocks, _)| *uses != function.uses || *blocks != function.blocks);
        self.latest(function)
    }

    /// The last analysis, whatever steps have followed it. It still holds of the values that it
    /// covers if those steps have kept them, and is otherwise good enough for costs.
    pub fn latest(&mut self, function: &Function) -> &Analysis {
        let fresh =
            || (function.uses.clone(), function.blocks.clone(), analyze(function, &function.cfg()));
        &self.last.get_or_insert_with(fresh).2
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Const, Point};

    #[test]
    fn only_the_current_analysis_follows_a_change() {
        let (mut function, mut analyzer) = (Function::default(), Analyzer::default());
        let [one, two] = [1, 2].map(|number| function.constant(Const::i32(number)));
        function.add_use(one, Point::default(), true);
        assert!(analyzer.current(&function).covers(one));
        function.replace(&[two]);
        assert!(!analyzer.latest(&function).covers(two));
        assert!(analyzer.current(&function).covers(two));
    }
}
