//! A count over time.

use itertools::Itertools as _;
use maud::{Markup, html};

use crate::view::text;

const WIDTH: f64 = 100.0;
const HEIGHT: f64 = 30.0;

/// Oldest first. It starts at zero, so a small wobble looks small. It stretches to the box that it is put in.
pub(crate) fn sparkline(counts: &[u64], what: &str) -> Markup {
    if counts.len() < 2 {
        return html! {};
    }
    let highest = counts.iter().copied().max().unwrap_or_default().max(1) as f64;
    let level = |count: u64| HEIGHT - 1.0 - count as f64 / highest * (HEIGHT - 3.0);
    let step = WIDTH / (counts.len() - 1) as f64;
    let point = |(index, &count): (usize, &u64)| format!("{:.1},{:.1}", index as f64 * step, level(count));
    let points = counts.iter().enumerate().map(point).join(" ");
    html! {
        svg.spark viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } preserveAspectRatio="none" role="img" {
            title { (what) ": " (counts.iter().map(text::number).join(" → ")) }
            polygon points={ "0," (HEIGHT) " " (points) " " (WIDTH) "," (HEIGHT) } {}
            polyline points=(points) {}
        }
    }
}
