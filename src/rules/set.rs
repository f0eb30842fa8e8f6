//! Sets of rules: the built-in one, and those read from files.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::{Gate, Heads, Kind, Plan, Rule, RuleId, template};
use crate::files::{self, FileError};
use crate::ir::{Const, Op, Ty};
use crate::sexp::{self, TextError};

macro_rules! embed {
    ($($family:literal)*) => {
        &[$(($family, include_str!(concat!("../../rules/", $family, ".rules")))),*]
    };
}

/// The files of `rules/`. Of two forms that cost the same the earlier one is chosen,
/// so `saturate` comes before the clamps of `minmax`.
pub(super) const BUILTIN: &[(&str, &str)] = embed! {
    "algebra" "algebra-selects" "bitfields" "casts" "comparisons" "discovered" "division" "floats"
    "float-comparisons" "integers" "joined-tests" "logic" "masks" "saturate" "minmax" "mined"
    "packing" "powers" "rounding" "selects" "constant-arms" "shifts" "unused-bits" "widths"
};

/// Rules could not be loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RuleError {
    /// A file could not be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// A file has a mistake.
    #[error("{file}: {cause}")]
    #[non_exhaustive]
    Text {
        /// The file's name.
        file: String,
        /// The mistake, and where it is.
        cause: TextError,
    },
    /// A directory has no rule file.
    #[error("{}: there is no .rules file here", .0.display())]
    NoRules(PathBuf),
}

/// Rules with distinct names, in a fixed order. The default set is empty. Cloning is cheap.
#[derive(Clone, Debug, Default)]
pub struct RuleSet {
    rules: Arc<Vec<Arc<Rule>>>,
    plans: Plans,
}

/// For each operation and type, the plans with that root, made when first needed.
#[derive(Clone, Debug)]
struct Plans(Arc<[[OnceLock<Rooted>; Ty::ALL.len()]]>);

/// The plans that have one root.
#[derive(Debug)]
pub struct Rooted {
    pub(super) plans: Vec<Plan>,
    gates: Vec<Gate>,
    /// The greatest depth among them.
    pub depth: u8,
}

impl Rooted {
    /// Those that may match a member whose operands have these heads and constants.
    pub fn admitted<'a>(
        &'a self,
        heads: Heads,
        constants: &[Const],
    ) -> impl Iterator<Item = &'a Plan> {
        self.gates
            .iter()
            .zip(&self.plans)
            .filter(move |it| it.0.admits(heads, constants))
            .map(|it| it.1)
    }
}

impl Default for Plans {
    fn default() -> Self {
        Self(Op::ALL.iter().map(|_| Default::default()).collect())
    }
}

impl RuleSet {
    /// The rules that ship with satura.
    pub fn builtin() -> Self {
        static RULES: OnceLock<RuleSet> = OnceLock::new();
        // The tests check these files, so each body can wait until it is needed.
        let read = |&(family, text): &(&str, &str)| read_headers(family, text).unwrap_or_default();
        let rules = || Arc::new(BUILTIN.iter().flat_map(read).collect());
        RULES.get_or_init(|| Self { rules: rules(), ..Self::default() }).clone()
    }

    /// Reads and checks the text of one file. The stem of its name is its rules' family.
    pub fn parse(file_name: &str, text: &str) -> Result<Self, RuleError> {
        let mut set = Self::default();
        set.add_file(file_name, text)?;
        Ok(set)
    }

    /// Reads one file, or every `.rules` file under a directory.
    pub fn load(path: &Path) -> Result<Self, RuleError> {
        let paths = files::expand(path, &["rules"])?;
        if paths.is_empty() {
            return Err(RuleError::NoRules(path.to_owned()));
        }
        let mut set = Self::default();
        for path in paths {
            set.add_file(&path.to_string_lossy(), &files::read_text(&path)?)?;
        }
        Ok(set)
    }

    fn add_file(&mut self, file: &str, text: &str) -> Result<(), RuleError> {
        let failed = |cause| RuleError::Text { file: file.to_owned(), cause };
        let family = Path::new(file).file_stem().unwrap_or_default().to_string_lossy();
        let added = read_headers(&family, text).map_err(failed)?;
        let mut names: FxHashSet<&str> = self.rules.iter().map(|rule| &*rule.name).collect();
        for rule in &added {
            if !names.insert(&rule.name) {
                return Err(failed(rule.error(format!("another rule is named `{}`", rule.name))));
            }
            rule.check().map_err(failed)?;
        }
        self.edit().extend(added);
        Ok(())
    }

    /// Adds the rules of `other`. Each replaces any rule that has its name.
    pub fn extend(&mut self, other: &Self) {
        let names: FxHashSet<&str> = other.rules.iter().map(|rule| &*rule.name).collect();
        self.retain(|rule| !names.contains(&*rule.name));
        self.edit().extend(other.rules.iter().cloned());
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(&Rule) -> bool) {
        self.edit().retain(|rule| keep(rule));
    }

    fn edit(&mut self) -> &mut Vec<Arc<Rule>> {
        self.plans = Plans::default();
        Arc::make_mut(&mut self.rules)
    }

    /// The plans whose root is `op`, at this [`Rule::dispatch_type`].
    pub(crate) fn plans(&self, op: Op, ty: Ty) -> &Rooted {
        self.plans.0[op as usize][ty as usize].get_or_init(|| {
            let rooted = self.iter().filter(|(_, rule)| rule.root == op);
            let plans = Vec::from_iter(rooted.flat_map(|(id, rule)| {
                rule.instances_for(Some(ty)).into_iter().filter_map(move |each| Plan::new(id, each))
            }));
            let depth = plans.iter().map(|plan| plan.depth).max().unwrap_or(0);
            Rooted { gates: plans.iter().map(Plan::gate).collect(), plans, depth }
        })
    }

    /// The number of rules.
    pub fn len(&self) -> usize {
        self.rules.len()
    }

    /// Whether there is no rule.
    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// The rules over the reals that are not built in.
    pub(crate) fn foreign_real_rules(&self) -> impl Iterator<Item = &Rule> {
        let builtin = Self::builtin();
        let rules = if Arc::ptr_eq(&self.rules, &builtin.rules) { &[][..] } else { &self.rules };
        let is_foreign = move |rule: &&Arc<Rule>| {
            rule.kind == Kind::Real && !builtin.rules.iter().any(|own| Arc::ptr_eq(own, rule))
        };
        rules.iter().filter(is_foreign).map(|rule| &**rule)
    }

    pub(crate) fn rule(&self, id: RuleId) -> &Rule {
        &self.rules[id.index()]
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (RuleId, &Rule)> {
        self.rules.iter().enumerate().map(|(index, rule)| (RuleId::new(index), &**rule))
    }
}

fn read_headers(family: &str, text: &str) -> Result<Vec<Arc<Rule>>, TextError> {
    let family: Arc<str> = family.into();
    let templates = template::expand(sexp::parse(text)?)?;
    templates
        .into_iter()
        .map(|template| Rule::new(family.clone(), template).map(Arc::new))
        .collect()
}
