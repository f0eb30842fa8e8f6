//! How a command ends.

/// Why a command stopped early.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The command line, or a configuration file that it names, is wrong.
    #[error("{0}")]
    Usage(String),
    /// The work itself could not be done.
    #[error("{0}")]
    Input(String),
}

impl Failure {
    pub fn usage(error: impl ToString) -> Self {
        Self::Usage(error.to_string())
    }

    pub fn input(error: impl ToString) -> Self {
        Self::Input(error.to_string())
    }
}

/// Whether every input succeeded and every check held.
pub type Outcome = Result<bool, Failure>;
