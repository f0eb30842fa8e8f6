//! How one figure moved over many shaders, in the manner of Mesa's shader-db.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Change {
    pub before: f64,
    pub after: f64,
    pub total_percent: f64,
    /// Over the shaders where the figure is positive on both sides.
    pub geomean_percent: f64,
    pub helped: u64,
    pub hurt: u64,
}

pub fn percent_change(before: f64, after: f64) -> f64 {
    if before == 0.0 { 0.0 } else { 100.0 * (after - before) / before }
}

impl Change {
    /// Sums pairs of before and after, where lower is better.
    pub fn of(pairs: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let (mut change, mut logarithms, mut ratios) = (Self::default(), 0.0, 0.0);
        for (before, after) in pairs {
            change.before += before;
            change.after += after;
            change.helped += u64::from(after < before);
            change.hurt += u64::from(after > before);
            if before > 0.0 && after > 0.0 {
                logarithms += libm::log(after / before);
                ratios += 1.0;
            }
        }
        change.total_percent = percent_change(change.before, change.after);
        change.geomean_percent = 100.0 * libm::expm1(logarithms / f64::max(ratios, 1.0));
        change
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_geomean_weighs_shaders_equally_and_skips_zeros() {
        let change = Change::of([(100.0, 100.0), (4.0, 1.0), (0.0, 3.0)]);
        assert_eq!((change.total_percent, change.helped, change.hurt), (0.0, 1, 1));
        assert!((change.geomean_percent + 50.0).abs() < 1e-9);
        assert_eq!(Change::of([]), Change::default());
    }
}
