"""What the benchmarks share: their arguments, running a command, and printing a table."""

import argparse
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass
class Study:
    satura: Path
    corpus: Path
    scratch: Path

    def shaders(self) -> list[Path]:
        return sorted(path.relative_to(self.corpus) for path in self.corpus.rglob("*.spv"))


@contextmanager
def study_from_arguments(description: str | None) -> Iterator[Study]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpus", metavar="DIR", type=Path, help="fetched if it is missing")
    parser.add_argument("--satura", type=Path, help="a binary to use instead of building one")
    arguments = parser.parse_args()
    if not arguments.corpus.exists():
        output_of(ROOT / "corpus/fetch", arguments.corpus)
    if not arguments.satura:
        output_of("cargo", "build", "--release", "--manifest-path", ROOT / "Cargo.toml")
    satura = arguments.satura or ROOT / "target/release/satura"
    with tempfile.TemporaryDirectory() as scratch:
        yield Study(satura.resolve(), arguments.corpus, Path(scratch))


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def table(header: list[str], rows: Iterable[list[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(row), "|")
    print(flush=True)
