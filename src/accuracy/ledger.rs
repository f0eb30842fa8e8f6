//! Pays for new error with old: each charge as a linear combination of credits, within their budgets.
//!
//! If `charge = Σ λ·credit`, then `|charge| ≤ Σ |λ|·|credit|` at every input. Any solution is a
//! proof. Looking for one with small `|λ|` only makes the budgets go further.

use smallvec::{SmallVec, smallvec};

use super::polynomial::{Monomial, Polynomial, TOLERANCE};

/// A solution is improved by at most this many exchanges of one credit for others.
const MAX_EXCHANGES: usize = 6;

/// The budgets that one unit of a credit draws on, and how much of each.
pub type Draws = SmallVec<[(usize, f64); 2]>;

#[derive(Default)]
pub struct Ledger {
    credits: Vec<(Polynomial, Draws)>,
    budgets: Vec<f64>,
    /// For each budget that was granted, its credit.
    granted: Vec<(usize, usize)>,
}

impl Ledger {
    /// Lets charges use `credit` up to `amount` times. Gives what one use of it draws.
    pub fn grant(&mut self, credit: Polynomial, amount: f64) -> (usize, f64) {
        let (budget, ratio) = self.find(&credit).unwrap_or_else(|| {
            let budget = self.open(0.0);
            self.granted.push((budget, self.credits.len()));
            self.credits.push((credit, smallvec![(budget, 1.0)]));
            (budget, 1.0)
        });
        self.budgets[budget] += amount * ratio;
        (budget, ratio)
    }

    /// A budget that no credit has to itself.
    pub fn open(&mut self, amount: f64) -> usize {
        self.budgets.push(amount);
        self.budgets.len() - 1
    }

    /// Adds a credit that is bounded by others.
    pub fn derive(&mut self, credit: Polynomial, draws: Draws) {
        self.credits.push((credit, draws));
    }

    /// How many more times `credit` could be used.
    pub fn spare(&self, credit: &Polynomial) -> f64 {
        self.find(credit).map_or(0.0, |(budget, ratio)| self.budgets[budget] / ratio)
    }

    fn find(&self, credit: &Polynomial) -> Option<(usize, f64)> {
        let ratio = |at: usize| credit.ratio_to(&self.credits[at].0);
        self.granted.iter().find_map(|&(budget, at)| Some((budget, ratio(at)?.abs())))
    }

    /// Whether the budgets cover all of `charges`, each taken so many times.
    pub fn pay(&mut self, charges: &[(Polynomial, f64)]) -> bool {
        let polynomials = self.credits.iter().map(|it| &it.0).chain(charges.iter().map(|it| &it.0));
        let system = System::reduced(&Vec::from_iter(polynomials), self.credits.len());
        charges.iter().enumerate().all(|(at, (_, times))| {
            let price = |(_, draws): &(Polynomial, Draws)| {
                draws
                    .iter()
                    .map(|&(budget, share)| share / self.budgets[budget].max(TOLERANCE))
                    .sum()
            };
            let prices: Vec<f64> = self.credits.iter().map(price).collect();
            let Some(uses) = system.solve(prices.len() + at, &prices) else { return false };
            for ((_, draws), uses) in self.credits.iter().zip(uses) {
                draws.iter().for_each(|&(budget, share)| {
                    self.budgets[budget] -= times * uses.abs() * share
                });
            }
            self.budgets.iter().all(|&left| left >= 0.0)
        })
    }
}

/// A row for each monomial and a column for each polynomial, in reduced echelon form.
struct System {
    rows: Vec<Vec<f64>>,
    /// The credit that each of the first rows stands for.
    basis: Vec<usize>,
}

impl System {
    fn reduced(columns: &[&Polynomial], credits: usize) -> Self {
        let (mut monomials, mut rows) = (Vec::<Monomial>::new(), Vec::new());
        for (column, polynomial) in columns.iter().enumerate() {
            for &(monomial, value) in polynomial.terms() {
                let row =
                    monomials.iter().position(|&known| known == monomial).unwrap_or_else(|| {
                        monomials.push(monomial);
                        rows.push(vec![0.0; columns.len()]);
                        rows.len() - 1
                    });
                rows[row][column] = value;
            }
        }
        let mut basis = Vec::new();
        for column in 0..credits {
            let Some(found) = (basis.len()..rows.len()).find(|&row| rows[row][column] != 0.0)
            else {
                continue;
            };
            rows.swap(basis.len(), found);
            let mut pivot = std::mem::take(&mut rows[basis.len()]);
            let scale = pivot[column];
            pivot.iter_mut().for_each(|entry| *entry /= scale);
            for row in rows.iter_mut().filter(|row| row.get(column).is_some_and(|&it| it != 0.0)) {
                let factor = row[column];
                row.iter_mut()
                    .zip(&pivot)
                    .for_each(|(entry, by)| *entry = less(*entry, factor * by));
            }
            rows[basis.len()] = pivot;
            basis.push(column);
        }
        Self { rows, basis }
    }

    /// How much of each credit makes up `column`, at a low total price.
    fn solve(&self, column: usize, prices: &[f64]) -> Option<Vec<f64>> {
        let (rows, rest) = self.rows.split_at(self.basis.len());
        rest.iter().all(|row| row[column] == 0.0).then_some(())?;
        let mut uses = vec![0.0; prices.len()];
        let basic = || self.basis.iter().copied().zip(rows);
        basic().for_each(|(credit, row)| uses[credit] = row[column]);
        for _ in 0..MAX_EXCHANGES {
            let change = |other: usize, amount: f64| {
                let shift = |credit: usize, by: f64| {
                    prices[credit] * ((uses[credit] - by).abs() - uses[credit].abs())
                };
                shift(other, -amount)
                    + basic().map(|(credit, row)| shift(credit, amount * row[other])).sum::<f64>()
            };
            let mut best = (-TOLERANCE, None);
            for other in (0..prices.len()).filter(|other| !self.basis.contains(other)) {
                for (credit, row) in
                    basic().filter(|(credit, row)| uses[*credit] != 0.0 && row[other] != 0.0)
                {
                    let amount = uses[credit] / row[other];
                    let change = change(other, amount);
                    if change < best.0 {
                        best = (change, Some((other, amount)));
                    }
                }
            }
            let Some((other, amount)) = best.1 else { break };
            uses[other] += amount;
            basic()
                .for_each(|(credit, row)| uses[credit] = less(uses[credit], amount * row[other]));
        }
        Some(uses)
    }
}

fn less(a: f64, b: f64) -> f64 {
    if (a - b).abs() <= TOLERANCE * a.abs() { 0.0 } else { a - b }
}
