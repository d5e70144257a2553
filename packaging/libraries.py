"""Which libraries go into a bundle, and their licences."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

HERE = Path(__file__).resolve().parent
_UNUSED = {"docopt", "pytest"}  # bioread requires them, for its own commands and tests
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)


def required() -> dict[str, metadata.Distribution]:
    """The installed distributions that qrsapp needs to run, directly or not, by name."""
    project = tomllib.loads((HERE.parent / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = *project["dependencies"], *project["optional-dependencies"]["biopac"]
    waiting = [Requirement(line) for line in lines]
    found, seen = {}, set()
    while waiting:
        wanted = waiting.pop()
        name = canonicalize_name(wanted.name)
        if name in _UNUSED or (name, *wanted.extras) in seen:
            continue
        seen.add((name, *wanted.extras))
        found[name] = metadata.distribution(name)
        for need in map(Requirement, found[name].requires or ()):
            if not need.marker or any(need.marker.evaluate({"extra": each}) for each in ("", *wanted.extras)):
                waiting.append(need)
    return dict(sorted(found.items()))


def foreign_modules() -> list[str]:
    """Installed modules that qrsapp does not need, but a library's optional import may name."""
    needed = {"qrsapp", *required()}
    return [
        module
        for module, owners in metadata.packages_distributions().items()
        if module.isidentifier() and needed.isdisjoint(map(canonicalize_name, owners))
    ]


def write_licences(folder: Path, binaries: Iterable[Path]) -> None:
    """Write a folder of licences for each library, for Python, and for the packages that own `binaries`."""
    shutil.copytree(HERE / "licences", folder)
    lines = [f"Python {sys.version.split()[0]}: PSF-2.0"]
    homes = Path(sys.base_prefix), Path(sysconfig.get_path("stdlib"))
    _copy((file for home in homes for file in home.glob("LICENSE*")), folder / "python")
    for name, library in {**required(), "pyinstaller": metadata.distribution("pyinstaller")}.items():
        lines.append(f"{library.name} {library.version}: {_licence_name(library)}")
        _copy((Path(file.locate()) for file in library.files or () if _is_licence(file)), folder / name)
    outside = {file for file in binaries if "site-packages" not in file.parts}
    for name, files in (*_conda_licences(outside), *_debian_licences(outside)):
        lines.append(f"{name}: see its folder")
        _copy(files, folder / name)
    with (folder / "README.txt").open("a", encoding="utf-8") as index:
        index.writelines(f"{line}\n" for line in lines)


def _is_licence(file: metadata.PackagePath) -> bool:
    if file.parts[0].endswith(".dist-info") and file.parts[1] in ("licenses", "sboms"):
        return True
    return bool(_LICENCE_FILE.match(file.name)) and file.suffix not in (".py", ".pyc")


def _licence_name(library: metadata.Distribution) -> str:
    fields = library.metadata
    classified = [each.split(" :: ")[-1] for each in fields.get_all("Classifier", []) if "License ::" in each]
    stated = fields.get("License-Expression") or ", ".join(classified) or fields.get("License")
    return (stated or "see its folder").splitlines()[0]


def _copy(files: Iterable[Path], folder: Path) -> None:
    """Copy files into one folder, numbering those whose names clash."""
    for number, file in enumerate(files):
        folder.mkdir(exist_ok=True)
        clashes = (folder / file.name).exists()
        shutil.copyfile(file, folder / (f"{number}-{file.name}" if clashes else file.name))


def _conda_licences(binaries: set[Path]) -> Iterator[tuple[str, list[Path]]]:
    """A conda Python takes SQLite, OpenSSL and the like from packages of their own."""
    prefix = Path(sys.base_prefix)
    for record in sorted(prefix.glob("conda-meta/*.json")):
        package = json.loads(record.read_bytes())
        if any(prefix / file in binaries for file in package["files"]):
            texts = Path(package["extracted_package_dir"], "info", "licenses").rglob("*")
            yield f"conda-{package['name']}", [file for file in texts if file.is_file()]


def _debian_licences(binaries: set[Path]) -> Iterator[tuple[str, list[Path]]]:
    """On Linux, the libraries that Qt and Python link to are copied from the system."""
    patterns = [
        f"*/{file.name}" for file in binaries if file.is_relative_to("/usr") or file.is_relative_to("/lib")
    ]
    if sys.platform != "linux" or not patterns:
        return
    owners = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True).stdout
    for name in sorted({line.partition(":")[0] for line in owners.splitlines()}):
        yield f"debian-{name}", list(Path("/usr/share/doc", name).glob("copyright"))
    yield "debian-common-licenses", sorted(Path("/usr/share/common-licenses").iterdir())
