//! Running satura and the SPIR-V tools in a scratch directory.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub const SATURA: &str = env!("CARGO_BIN_EXE_satura");
const TARGET_ENV: &str = "vulkan1.2";

/// A path in this repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The compiled form of a GLSL file of the corpus.
pub fn corpus_module(name: &str) -> Vec<u8> {
    fs::read(repository(&format!("corpus/{name}.spv"))).unwrap()
}

/// One of three different modules that the optimizer improves.
pub fn improvable(variant: usize) -> Vec<u8> {
    let names = [
        "packing/gbuffer_read.frag",
        "tonemapping/histogram.comp",
        "dequantising/requantize_gelu.comp",
    ];
    corpus_module(names[variant])
}

pub fn swap_byte_order(module: &[u8]) -> Vec<u8> {
    module.chunks(4).flat_map(|word| word.iter().rev()).copied().collect()
}

/// How a command ended.
#[derive(Debug)]
pub struct Run {
    pub command: String,
    /// `None` after a signal.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| {
            panic!("cannot run {command:?}: {error}. `.ci/setup` installs the test tools")
        });
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
        Self { command: format!("{command:?}"), status: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    fn exits(self, status: i32) -> Self {
        let Self { command, stdout, stderr, .. } = &self;
        assert_eq!(self.status, Some(status), "{command}\n{stdout}{stderr}");
        self
    }

    /// Asserts success, and returns standard output.
    #[track_caller]
    pub fn succeeds(self) -> String {
        self.exits(0).stdout
    }

    /// Asserts this exit status, and returns standard error.
    #[track_caller]
    pub fn fails(self, status: i32) -> String {
        self.exits(status).stderr
    }
}

/// A temporary directory. Commands run inside it, so names are relative to it.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    /// The path of `name`, whose directory is created.
    fn place(&self, name: &str) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.place(name), contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        let path = self.path(name);
        fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    #[track_caller]
    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    /// The files under `directory`, relative to it and sorted.
    pub fn list(&self, directory: &str) -> Vec<String> {
        let root = self.path(directory);
        let entries = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter();
        let files = entries.map(Result::unwrap).filter(|entry| !entry.file_type().is_dir());
        files.map(|file| file.path().strip_prefix(&root).unwrap().display().to_string()).collect()
    }

    /// The name and contents of each file under `directory`.
    pub fn tree(&self, directory: &str) -> Vec<(String, Vec<u8>)> {
        let read = |name: String| (name.clone(), self.read(Path::new(directory).join(name)));
        self.list(directory).into_iter().map(read).collect()
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path());
        command
    }

    /// A shell line, which finds satura and the commands in `tests/` by name.
    pub fn shell(&self, line: &str) -> Command {
        let own = [Path::new(SATURA).with_file_name(""), repository("tests")];
        let inherited = env::var_os("PATH").unwrap();
        let path = env::join_paths(own.into_iter().chain(env::split_paths(&inherited))).unwrap();
        let mut shell = self.command("sh");
        shell.env("PATH", path).env("XDG_CACHE_HOME", self.path("cache")).args(["-ec", line]);
        shell
    }

    pub fn run(&self, program: &str, arguments: &[&str]) -> Run {
        Run::of(self.command(program).args(arguments))
    }

    pub fn satura(&self, arguments: &[&str]) -> Run {
        self.run(SATURA, arguments)
    }

    /// Compiles GLSL, or assembles a `.spvasm` file, into the module `output`.
    #[track_caller]
    pub fn compile_file(&self, source: &Path, output: &str) {
        let mut command;
        if source.extension() == Some("spvasm".as_ref()) {
            command = self.command("spirv-as");
            command.args(["--target-env", TARGET_ENV]);
        } else {
            command = self.command("glslc");
            command.arg(format!("--target-env={TARGET_ENV}"));
        }
        Run::of(command.arg(source).arg("-o").arg(self.place(output))).succeeds();
    }

    /// Writes `text` to `name`, whose extension gives its kind, and builds `NAME.spv` from it.
    #[track_caller]
    pub fn compile(&self, name: &str, text: &str) -> String {
        let output = format!("{name}.spv");
        self.write(name, text);
        self.compile_file(&self.path(name), &output);
        output
    }

    #[track_caller]
    pub fn validate(&self, module: &str) {
        self.run("spirv-val", &["--target-env", TARGET_ENV, module]).succeeds();
    }

    #[track_caller]
    pub fn disassemble(&self, module: &str) -> String {
        self.run("spirv-dis", &[module]).succeeds()
    }
}
