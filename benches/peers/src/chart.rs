//! Cost against the number of rules as SVG: log-log, with a panel for each workload.

use crate::engines::Engine;
use crate::family;
use crate::targets::size;
use crate::timing::Results;

/// Mid tones on no background, so that the chart reads on light and dark pages.
const INK: &str = "#7d8590";
const SERIES: [(Engine, &str, &str); 7] = [
    (Engine::Cedar, "#a371f7", "none"),
    (Engine::Regorus, "#bf8700", "none"),
    (Engine::Cel, "#2da44e", "none"),
    (Engine::Wirefilter, "#2f81f7", "none"),
    (Engine::Floor, INK, "2 4"),
    (Engine::GavelValue, "#e5484d", "7 4"),
    (Engine::Gavel, "#e5484d", "none"),
];
const DECADES: [&str; 8] =
    ["10 ns", "100 ns", "1 µs", "10 µs", "100 µs", "1 ms", "10 ms", "100 ms"];
const LEFT: f64 = 90.0;
const TOP: f64 = 40.0;
const BOTTOM: f64 = 355.0;
const PANEL: f64 = 240.0;
const GAP: f64 = 50.0;

pub(crate) fn svg(results: &Results) -> String {
    let mut parts = vec![format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 940 440" font-family="sans-serif" font-size="14" fill="{INK}">
<title>Median time of a decision against the number of rules</title>
<text transform="translate(16 200) rotate(-90)" text-anchor="middle">median decision</text>"#
    )];
    for (label, decade) in DECADES.into_iter().zip(1..) {
        parts.push(text(LEFT - 10.0, y(10_f64.powi(decade)) + 5.0, "end", label));
    }
    let families = results.families();
    let generated = families.iter().filter(|workloads| size(workloads[0]).is_some());
    for (index, workloads) in generated.enumerate() {
        panel(&mut parts, results, workloads, LEFT + index as f64 * (PANEL + GAP));
    }
    for (index, (engine, colour, dashes)) in SERIES.into_iter().rev().enumerate() {
        let x = 30.0 + index as f64 * 132.0;
        parts.push(line(&[(x, 422.0), (x + 26.0, 422.0)], colour, dashes, 2.5));
        parts.push(text(x + 32.0, 427.0, "start", engine.name()));
    }
    parts.join("\n") + "\n</svg>\n"
}

fn panel(parts: &mut Vec<String>, results: &Results, workloads: &[&str], left: f64) {
    let x = |rules: usize| left + ((rules as f64).log10() - 1.0) / 3.0 * PANEL;
    parts.push(text(left + PANEL / 2.0, 24.0, "middle", family(workloads[0])));
    parts.push(text(left + PANEL / 2.0, BOTTOM + 42.0, "middle", "rules"));
    for (_, decade) in DECADES.iter().zip(1..) {
        let y = y(10_f64.powi(decade));
        parts.push(line(&[(left, y), (left + PANEL, y)], INK, "none", 0.3));
    }
    for rules in workloads.iter().filter_map(|workload| size(workload)) {
        parts.push(text(x(rules), BOTTOM + 24.0, "middle", &rules.to_string()));
    }
    for (engine, colour, dashes) in SERIES {
        let point = |name: &&str| Some((x(size(name)?), y(results.median(name, engine)?)));
        parts.push(line(&Vec::from_iter(workloads.iter().filter_map(point)), colour, dashes, 2.5));
    }
}

fn y(nanoseconds: f64) -> f64 {
    BOTTOM - (nanoseconds.log10() - 1.0) / (DECADES.len() - 1) as f64 * (BOTTOM - TOP)
}

fn text(x: f64, y: f64, anchor: &str, words: &str) -> String {
    format!(r#"<text x="{x:.0}" y="{y:.0}" text-anchor="{anchor}">{words}</text>"#)
}

fn line(points: &[(f64, f64)], colour: &str, dashes: &str, width: f64) -> String {
    let points = Vec::from_iter(points.iter().map(|(x, y)| format!("{x:.1},{y:.1}"))).join(" ");
    format!(
        r#"<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}"/>"#
    )
}
