//! One self-contained page. Every name passes through [`escape`].

use std::collections::BTreeMap;

use html_escape::encode_text as escape;

use super::entry::{Figures, Shader, Status};
use super::record::Report;
use super::totals::Totals;
use crate::batch::change::percent_change;
use crate::batch::{Change, Comparison};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
/// The upper ends of the histogram's bars, in percent of the cost saved.
const GAINS: [f64; 8] = [1.0, 2.0, 5.0, 10.0, 20.0, 30.0, 50.0, 100.0];
const RANKED: usize = 10;

pub fn render(report: &Report) -> String {
    let Report { settings, totals, shaders, shards, measured, .. } = report;
    let mut subtitle =
        format!("satura {}, target {}, float {}", settings.satura, settings.target, settings.float);
    subtitle.extend(shards.iter().map(|shard| format!(", shard {shard}")));
    let (subtitle, cards, histogram) = (escape(&subtitle), cards(totals), histogram(shaders));
    let rules = totals.rules.iter().map(|rule| {
        (
            &rule.name,
            vec![format!("{:.0}", rule.saving), rule.uses.to_string(), rule.shaders.to_string()],
        )
    });
    let rules = ranking(&["Rule", "Saving", "Uses", "Shaders"], rules);
    let opaque = totals.opaque.iter().map(|entry| (&entry.name, vec![entry.count.to_string()]));
    let opaque = ranking(&["Instruction", "Count"], opaque);
    let columns =
        ["Shader", "Status", "Cost before", "Cost after", "Change", "Bytes before", "Bytes after"];
    let measures = measured.iter().map(|it| format!("{} on {}", it.headline, it.device));
    let columns = columns.map(String::from).into_iter().chain(measures);
    let columns: String =
        columns.map(|name| format!("<th><button>{}</button></th>", escape(&name))).collect();
    let headlines = Vec::from_iter(measured.iter().map(Comparison::headlines));
    let rows: String = shaders.iter().map(|shader| row(shader, &headlines)).collect();
    let drivers: String = measured.iter().map(driver).collect();
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>satura report</title>
<style>
{STYLE}</style>
<h1>satura report</h1>
<p class="faint">{subtitle}. Costs are the target's model; <code>satura measure</code> asks a driver.</p>
<div class="cards">{cards}</div>
{drivers}<div class="panels">
<section><h2>Shaders by cost saved</h2><table class="histogram">{histogram}</table></section>
<section><h2>Rules that paid most</h2>{rules}
<p class="faint">Each shader's saving is shared among its rules by their uses.</p></section>
<section><h2>Commonest opaque instructions</h2>{opaque}</section>
</div>
<h2>Shaders</h2>
<input type="search" placeholder="Filter by name or status" aria-label="Filter by name or status">
<div class="wide"><table id="shaders">
<thead><tr>{columns}</tr></thead>
{rows}</table></div>
<script>
{SCRIPT}</script>
</html>
"#
    )
}

fn cards(totals: &Totals) -> String {
    let Totals { shaders, helped, unchanged, hurt, failed, cost, bytes, lifted_percent, .. } =
        totals;
    let card = |figure: String, caption: String| format!("<div><b>{figure}</b>{caption}</div>");
    let change = |name: &str, Change { before, after, total_percent, geomean_percent, .. }: &_| {
        let caption = format!("{name}: {before:.0} to {after:.0}, geomean {geomean_percent:+.2}%");
        card(format!("{total_percent:+.2}%"), caption)
    };
    let outcomes =
        format!("shaders: {helped} helped, {unchanged} unchanged, {hurt} hurt, {failed} failed");
    let lifted =
        card(format!("{lifted_percent:.1}%"), "of the arithmetic reached the e-graph".into());
    [card(shaders.to_string(), outcomes), change("cost", cost), change("bytes", bytes), lifted]
        .concat()
}

fn driver(comparison: &Comparison) -> String {
    let Comparison { device, driver, headline, statistics, shaders, lost, .. } = comparison;
    let mut moved = Vec::from_iter(
        statistics.iter().filter(|(name, it)| *name == headline || it.helped + it.hurt > 0),
    );
    moved.sort_by_key(|(name, it)| (*name != headline, std::cmp::Reverse(it.helped + it.hurt)));
    let rows = moved.into_iter().map(|(name, change)| {
        let shares = [change.total_percent, change.geomean_percent].map(|it| format!("{it:+.2}%"));
        (name, [shares, [change.helped, change.hurt].map(|it| it.to_string())].concat())
    });
    format!(
        "<h2>Measured on {}</h2>\n<p class=\"faint\">{}: {} compiled, {} lost.</p>\n{}\n",
        escape(device),
        escape(driver),
        shaders.len(),
        lost.len(),
        ranking(&["Statistic", "Total", "Geomean", "Helped", "Hurt"], rows)
    )
}

fn cost_change(figures: &Figures) -> f64 {
    percent_change(figures.cost_before, figures.cost_after)
}

fn histogram(shaders: &[Shader]) -> String {
    let mut bars = vec![("none".to_owned(), 0)];
    let starts = [0.0].into_iter().chain(GAINS);
    bars.extend(starts.zip(GAINS).map(|(from, to)| (format!("{from} to {to}%"), 0)));
    for shader in shaders.iter().filter(|shader| shader.status != Status::Failed) {
        let gain = -cost_change(&shader.figures);
        let passed = GAINS[..GAINS.len() - 1].partition_point(|&end| end < gain);
        bars[usize::from(gain > 0.0) + passed].1 += 1;
    }
    let longest = bars.iter().map(|bar| bar.1).fold(1, usize::max);
    let bar = |(label, count): &(String, usize)| {
        let width = 100.0 * *count as f64 / longest as f64;
        format!(
            r#"<tr><th>{label}</th><td>{count}</td><td><div style="width:{width:.1}%"></div></td></tr>"#
        )
    };
    bars.iter().map(bar).collect()
}

fn ranking<'a>(columns: &[&str], rows: impl Iterator<Item = (&'a String, Vec<String>)>) -> String {
    let row = |(name, figures): (&String, Vec<String>)| {
        format!("<tr><td>{}</td><td>{}</td></tr>\n", escape(name), figures.join("</td><td>"))
    };
    match rows.take(RANKED).map(row).collect::<String>() {
        rows if rows.is_empty() => "<p>None.</p>".into(),
        rows => format!("<table><tr><th>{}</th></tr>\n{rows}</table>", columns.join("</th><th>")),
    }
}

/// A shader's line of the table, and its view, which the script shows on demand.
fn row(shader: &Shader, headlines: &[BTreeMap<&str, (f64, f64)>]) -> String {
    let Figures { cost_before, cost_after, bytes_before, bytes_after, .. } = shader.figures;
    let (name, status, change) =
        (escape(&shader.name), shader.status.name(), cost_change(&shader.figures));
    let figures = match shader.status {
        Status::Failed => "<td></td>".repeat(5),
        _ => format!(
            "<td>{cost_before:.1}</td><td>{cost_after:.1}</td><td>{change:+.2}%</td>\
             <td>{bytes_before}</td><td>{bytes_after}</td>"
        ),
    };
    let measure = |figures: &BTreeMap<&str, (f64, f64)>| match figures.get(&*shader.name) {
        Some(&(before, after)) => format!("<td>{:+.2}%</td>", percent_change(before, after)),
        None => "<td></td>".into(),
    };
    let (figures, span) =
        (figures + &String::from_iter(headlines.iter().map(measure)), 7 + headlines.len());
    format!(
        r#"<tbody><tr><td><button aria-expanded="false">{name}</button></td><td class="{status}">{status}</td>{figures}</tr>
<tr class="view" hidden><td colspan="{span}">{}</td></tr></tbody>
"#,
        view(shader)
    )
}

fn view(shader: &Shader) -> String {
    let Figures { rules, listings, .. } = &shader.figures;
    let mut view: String =
        shader.remarks().map(|text| format!("<p>{}</p>", escape(text))).collect();
    view.extend(
        shader.figures.preshader_bytes.map(|it| format!("<p>Its preshader fills {it} bytes.</p>")),
    );
    if !rules.is_empty() {
        let rules: Vec<String> =
            rules.iter().map(|(name, uses)| format!("{name} ×{uses}")).collect();
        view += &format!("<p>Rules: {}</p>", escape(&rules.join(", ")));
    }
    let side =
        |title, code: &str| format!("<div><h3>{title}</h3><pre>{}</pre></div>", escape(code));
    view + &match (listings, shader.status) {
        (Some(code), _) => {
            format!(
                r#"<div class="sides">{}{}</div>"#,
                side("Before", &code.before),
                side("After", &code.after)
            )
        }
        (None, Status::Failed) => String::new(),
        (None, Status::Unchanged) => "<p>Nothing cheaper was found.</p>".into(),
        (None, _) => {
            "<p>The code is not in this report: <code>satura opt --listings</code> keeps it.</p>"
                .into()
        }
    }
}
