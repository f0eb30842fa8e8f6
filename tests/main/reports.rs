//! JSON, CSV and HTML reports.

use std::os::unix::fs::MetadataExt;

use crate::common::{Run, Scratch, improvable};

const MARKUP: &str = "<img src=x onerror=document.title='ran'>";

/// A report as the first release wrote it, with a field from some later one.
const STORED: &str = r#"{
  "version": 1,
  "settings": {"satura": "0.1.0", "target": "rdna2", "float": "module", "assumptions": ["used", "idle"], "fingerprint": "ab"},
  "shards": [],
  "later": true,
  "shaders": [
    {"name": "=SUM(1).spv", "status": "helped", "cost_before": 100.0, "cost_after": 25.0, "bytes_before": 800, "bytes_after": 400,
     "arithmetic": 30, "lifted": 27, "opaque": {"Modf": 1, "MatrixInverse": 2}, "rules": {"rare": 1, "often": 2}, "assumptions": ["used"]},
    {"name": "a, \"b\".spv", "status": "unchanged", "cost_before": 9.0, "cost_after": 9.0, "arithmetic": 10, "lifted": 3, "notes": ["a note"]},
    {"name": "c.spv", "status": "failed", "error": "in/c.spv: the file is empty"}
  ]
}"#;

#[test]
fn totals_are_computed_from_a_stored_report() {
    let scratch = Scratch::new();
    scratch.write("old.json", format!("\u{feff}{}", STORED.replace('\n', "\r\n")));
    let run = scratch.satura(&["report", "old.json", "-o", "new.json"]);
    assert_eq!(run.stderr, "warning: the assumption idle matches nothing in any input\n");
    let summary = "\
3 shaders: 1 helped, 1 unchanged, 1 failed
           before       after    total  geomean  helped   hurt
cost          109          34  -68.81%  -50.00%       1      0
bytes         800         400  -50.00%  -50.00%       1      0
30 of 40 arithmetic instructions (75.0%) reached the e-graph
commonest opaque: MatrixInverse 2, Modf 1
";
    assert_eq!(run.succeeds(), summary);
    let best = serde_json::json!({"name": "often", "uses": 2, "shaders": 1, "saving": 50.0});
    assert_eq!(scratch.json("new.json")["totals"]["rules"][0], best);
}

#[test]
fn assumptions_that_match_no_input_are_reported() {
    let scratch = Scratch::new();
    scratch.write("in/a.spv", improvable(0));
    scratch.write("in/b.spv", improvable(1));
    let entry = |name| format!("[[uniform]]\nname = '{name}'\nrange = [1, 8]\n");
    scratch.write("assume.toml", ["power", "span", "spam"].map(entry).concat());
    let arguments = ["opt", "in", "-o", "out", "--assume", "assume.toml"];
    let warning = "warning: the assumption uniform `spam` matches nothing in any input\n";
    assert_eq!(scratch.satura(&arguments).fails(0), warning);
    assert_eq!(scratch.satura(&[&arguments[..], &["--shard=1/2"]].concat()).fails(0), "");
}

#[test]
fn csv_cells_stay_text() {
    let scratch = Scratch::new();
    scratch.write("old.json", STORED);
    scratch.satura(&["report", "old.json", "-o", "new.csv"]).succeeds();
    let rows = [
        "name,status,cost_before,cost_after,bytes_before,bytes_after,arithmetic,lifted,budget_stops,contradictions,remarks",
        "'=SUM(1).spv,helped,100,25,800,400,30,27,0,0,",
        r#""a, ""b"".spv",unchanged,9,9,0,0,10,3,0,0,a note"#,
        "c.spv,failed,0,0,0,0,0,0,0,0,in/c.spv: the file is empty\r\n",
    ];
    assert_eq!(String::from_utf8(scratch.read("new.csv")).unwrap(), rows.join("\r\n"));

    scratch.write("old.json", STORED.replace("=SUM(1)", "a;=SUM(1)"));
    scratch.satura(&["report", "old.json", "-o", "new.csv"]).succeeds();
    assert!(String::from_utf8(scratch.read("new.csv")).unwrap().contains("\na;'=SUM(1).spv,"));
}

#[test]
fn reports_that_do_not_belong_together_are_refused() {
    let scratch = Scratch::new();
    scratch.write("a.json", STORED);
    for (text, message) in [
        (STORED.to_owned(), "a.json and b.json both hold =SUM(1).spv"),
        (STORED.replace("\"ab\"", "\"cd\""), "different options or releases"),
        (r#"{"version": 2}"#.into(), "b.json: report version 2 needs a later satura"),
        (r#"{"version": 1,"#.into(), "at line 1 column 14"),
    ] {
        scratch.write("b.json", text);
        let errors = scratch.satura(&["report", "a.json", "b.json", "-o", "all.json"]).fails(1);
        assert!(errors.contains(message), "{errors}");
        assert!(!scratch.path("all.json").exists());
    }
}

/// Opens `page` in Chromium, and returns what `script` returns there.
fn in_browser(scratch: &Scratch, page: &str, script: &str) -> String {
    let probe =
        format!("<script>document.body.textContent = `[${{(() => {{ {script} }})()}}]`</script>");
    scratch.write("probe.html", [scratch.read(page), probe.into_bytes()].concat());
    let mut browser = scratch.command("chromium");
    browser.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]);
    browser.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    browser.arg(format!("--user-data-dir={}", scratch.path("profile").display()));
    let is_root = scratch.path("probe.html").metadata().unwrap().uid() == 0;
    browser.args(is_root.then_some("--no-sandbox")).arg("--dump-dom");
    let document = Run::of(browser.arg(scratch.path("probe.html"))).succeeds();
    let (_, rest) = document.split_once("<body>[").unwrap_or_else(|| panic!("{document}"));
    rest.rsplit_once(']').unwrap().0.to_owned()
}

#[test]
fn the_page_sorts_filters_and_unfolds_and_names_stay_text() {
    let scratch = Scratch::new();
    let source = "#version 460
        layout(location = 0) in float x;
        layout(location = 0) out float color;
        void main() { color = float(min(floatBitsToUint(x) & 15u, 99u)); }";
    let module = scratch.compile("a.frag", source);
    let renamed = format!("OpName %color \"</pre>{MARKUP}\"");
    let module = scratch.disassemble(&module).replace("OpName %color \"color\"", &renamed);
    let module = scratch.compile("a.spvasm", &module);
    scratch.write(&format!("in/{MARKUP}.spv"), scratch.read(module));
    scratch.write("in/large.spv", improvable(0));
    scratch.write("in/void.spv", "");
    let reports = ["--report", "page.html", "--report", "run.json"];
    scratch.satura(&[&["opt", "in", "-o", "out"][..], &reports].concat()).fails(1);
    scratch.satura(&["report", "run.json", "-o", "again.html"]).succeeds();
    assert_eq!(scratch.read("again.html"), scratch.read("page.html"));

    let script = r##"
        const all = (selector) => [...document.querySelectorAll(selector)];
        const shown = (selector) => all(selector).filter((element) => element.checkVisibility());
        const initials = () => shown("tbody button").map((name) => name.textContent.match(/\w/)).join("");
        const seen = [initials(), shown("pre").length, all("img, link, [src]").length];
        for (const _ of [1, 2]) { all("#shaders th")[2].click(); seen.push(initials()); }
        const filter = document.querySelector("input");
        filter.value = "ONERROR";
        filter.dispatchEvent(new Event("input"));
        shown("tbody button")[0].click();
        const code = shown("pre").map((side) => side.textContent);
        const bars = all(".histogram td:nth-child(2)").reduce((sum, bar) => sum + +bar.textContent, 0);
        return [...seen, initials(), code.length, code[0].includes("pre><img"), bars].join(" ");"##;
    assert_eq!(in_browser(&scratch, "page.html", script), "ilv 0 0 vil liv i 2 true 2");
}
