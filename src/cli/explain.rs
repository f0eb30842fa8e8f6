//! `satura explain`.

use std::path::PathBuf;

use super::failure::{Failure, Outcome};
use super::settings::OptimizerArguments;
use super::terminal::Format;
use crate::accuracy::Promise;
use crate::files;
use crate::preshader::Preshader;
use crate::research::Source;
use crate::research::explain::{Change, Explanation, Kept, Other, Refused, Step, explain};

/// The most classes that are worth drawing.
const MAX_DRAWN: usize = 300;

/// The most refusals that are listed for one promise.
const MAX_REFUSALS: usize = 5;

const EXAMPLES: &str = "\
Examples:
  satura explain lighting.spv
  satura explain lighting.spv --value shade.x --dot shade.dot
  satura explain lighting.spv --round algebra --egraph-json lighting.json";

/// Show which rules made each change to a shader, and what it saved
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A .spv or .sx file
    file: PathBuf,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    optimizer: OptimizerArguments,
    /// Draw an e-graph for Graphviz, with the chosen members filled
    #[arg(long, value_name = "FILE", help_heading = "E-graph")]
    dot: Option<PathBuf>,
    /// Write an e-graph in the format of egraph-serialize, with choices and vetoes marked
    #[arg(long, value_name = "FILE", help_heading = "E-graph")]
    egraph_json: Option<PathBuf>,
    /// Which e-graph: that of the first round of this kind, in the function with the largest
    #[arg(long, default_value = "exact", value_parser = ["algebra", "exact"])]
    #[arg(help_heading = "E-graph")]
    round: String,
    /// Only the part of it below this value
    #[arg(long, value_name = "NAME", help_heading = "E-graph")]
    value: Option<String>,
}

pub fn run(arguments: Arguments) -> Outcome {
    let optimizer = arguments.optimizer.configure()?.optimizer;
    let source = Source::read(&arguments.file).map_err(Failure::input)?;
    let explanation = explain(&source, optimizer.options()).map_err(Failure::input)?;
    if arguments.dot.is_some() || arguments.egraph_json.is_some() {
        write_graphs(&arguments, &explanation)?;
    }
    arguments.format.print(&explanation, text)?;
    Ok(true)
}

fn write_graphs(arguments: &Arguments, explanation: &Explanation) -> Result<(), Failure> {
    let Arguments { round, value, .. } = arguments;
    let (graph, roots) = explanation.largest_graph(round, value.as_deref()).ok_or_else(|| {
        let what = value.as_ref().map_or("anything".into(), |name| format!("a value `{name}`"));
        Failure::input(format!("no {round} round of this shader has {what}"))
    })?;
    let write = |path, text: String| files::write_atomically(path, text.as_bytes());
    if let Some(path) = &arguments.egraph_json {
        write(path, format!("{:#}\n", graph.serialize(&roots))).map_err(Failure::input)?;
    }
    let classes = graph.classes(&roots).len();
    match &arguments.dot {
        Some(_) if classes > MAX_DRAWN => Err(Failure::input(format!(
            "the e-graph has {classes} classes, and at most {MAX_DRAWN} are drawn; choose a part with --value"
        ))),
        Some(path) => write(path, graph.dot(&roots)).map_err(Failure::input),
        None => Ok(()),
    }
}

fn text(explanation: &Explanation) -> String {
    let mut text = String::new();
    for stage in explanation.stages.iter().filter(|stage| !stage.is_empty()) {
        text += &format!("{}: {}\n", stage.function, stage.stage);
        for Change { value, line, before, after, saving, steps, .. } in &stage.changes {
            let line = line.as_ref().map(|line| format!(" at {line}")).unwrap_or_default();
            text +=
                &format!("  {value}{line} saves {saving}\n    was  {before}\n    is   {after}\n");
            for Step { rule, guards, facts } in steps {
                let guards =
                    if guards.is_empty() { "".into() } else { format!(" if {}", guards.join(" ")) };
                text += &format!("    by   {rule}{guards}\n");
                text.extend(facts.iter().map(|fact| format!("           {fact}\n")));
            }
        }
        for Other { reason, saving } in &stage.others {
            text += &format!("  {reason} saves {saving}\n");
        }
    }
    text.extend(explanation.promises.iter().map(refusals));
    text.extend(explanation.preshader.iter().map(hosted));
    text.extend(explanation.notes.iter().map(|note| format!("note: {note}\n")));
    text + &format!("cost {:.2} -> {:.2}\n", explanation.cost_before, explanation.cost_after)
}

fn hosted(preshader: &Preshader) -> String {
    let (set, binding, size) = (preshader.set(), preshader.binding(), preshader.size());
    let names = Vec::from_iter(preshader.sources().iter().map(|source| source.name.as_str()));
    format!("preshader: the host fills {size} bytes at {set}:{binding} from {names:?}\n")
}

fn refusals(Kept { promise, saving, refusals }: &Kept) -> String {
    let advice = match promise {
        Promise::Error | Promise::Range => {
            "a range in --assume may prove more, or --float fast lifts it"
        }
        Promise::Cancellation | Promise::SharedError | Promise::Positions => {
            "--float fast lifts it"
        }
        Promise::Steps | Promise::Precise => "every mode keeps it",
    };
    let mut text = format!("refused by {}: would save {saving}; {advice}\n", promise.name());
    for Refused { value, line, saving } in refusals.iter().take(MAX_REFUSALS) {
        let line = line.as_ref().map(|line| format!(" at {line}")).unwrap_or_default();
        text += &format!("  {value}{line} would save {saving}\n");
    }
    if refusals.len() > MAX_REFUSALS {
        text += &format!("  and {} more\n", refusals.len() - MAX_REFUSALS);
    }
    text
}
