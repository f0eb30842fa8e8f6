//! Shaders to study, and traced runs of the optimizer on them.

use std::path::Path;

use super::Error;
use crate::batch::{Format, Tree};
use crate::optimize::{Event, Optimizer, Options, Report, Trace};
use crate::{files, spirv};

pub struct Source {
    pub name: String,
    code: Code,
}

enum Code {
    Spirv(Vec<u32>),
    Text(String),
}

impl Source {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let (name, bytes) = (path.display().to_string(), files::read(path)?);
        let code = match Format::of(path, &bytes) {
            Format::Sx => Ok(Code::Text(files::decode_text(&bytes).into())),
            _ => spirv::words_of(&bytes).map(Code::Spirv).map_err(|error| error.to_string()),
        };
        match code {
            Ok(code) => Ok(Self { name, code }),
            Err(cause) => Err(Error::Shader { name, cause }),
        }
    }

    /// One file, or every shader under a directory.
    pub fn read_all(path: &Path) -> Result<Vec<Self>, Error> {
        if !path.is_dir() {
            return Ok(vec![Self::read(path)?]);
        }
        let mut tree = Tree::list(path, |file| Format::named_by(file) == Some(Format::Wgsl));
        tree.unreadable.pop().map_or(Ok(()), Err)?;
        let paths: Vec<_> = tree.shaders.iter().map(|name| path.join(name)).collect();
        if paths.is_empty() {
            return Err(Error::NoShaders(path.display().to_string()));
        }
        paths.iter().map(|path| Self::read(path)).collect()
    }

    pub(super) fn optimize(&self, options: Options) -> Result<Report, Error> {
        let optimizer = Optimizer::new(options);
        let report = match &self.code {
            Code::Spirv(words) => optimizer.optimize_spirv(words).map(|(_, report)| report),
            Code::Text(text) => optimizer.optimize_text(text).map(|(_, report)| report),
        };
        report.map_err(|error| Error::Shader { name: self.name.clone(), cause: error.to_string() })
    }

    pub(super) fn trace(
        &self,
        options: &Options,
        log_space: usize,
    ) -> Result<(Report, Vec<Event>), Error> {
        let trace = Trace::new(log_space);
        let report = self.optimize(Options { trace: Some(trace.clone()), ..options.clone() })?;
        Ok((report, trace.take()))
    }
}
