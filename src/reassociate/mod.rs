//! Proposes other groupings of sums, products and other chains.
//!
//! Associativity and distributivity as rules would explode. Instead, a small part of the chosen
//! program is read as a polynomial and factored afresh. Take `color.rgb * light * shadow`:
//!
//! ```text
//! r1 = r * light    g1 = g * light    b1 = b * light
//! r2 = r1 * shadow  g2 = g1 * shadow  b2 = b1 * shadow      6 multiplies
//! ```
//!
//! 1. `r2`, `g2` and `b2` are a *lane group*: a grouping often pays only if all lanes take it.
//! 2. Their *window* holds the sums and products below them, matched up lane by lane. A *cut* says
//!    which of those to open. What stays closed is an *atom*: here `rgb`, `light` and `shadow`.
//! 3. The *reading* of the cut is the polynomial `rgb * light * shadow`.
//! 4. Each atom has a *rank*. `light` and `shadow` are the same in all lanes, so they rank below
//!    `rgb`. The *plan* combines low ranks first, where one operation serves all lanes.
//! 5. The plan is built as new forms, and the search keeps them if the program gets cheaper.
//!
//! ```text
//! k = light * shadow
//! r2 = r * k        g2 = g * k        b2 = b * k            4 multiplies
//! ```

mod build;
mod chains;
mod divisors;
mod factor;
mod lane_groups;
mod pass;
mod polynomial;
mod reading;
#[cfg(test)]
mod tests;
mod window;

pub use pass::reassociate;
