"""Packs a binary as a wheel and as npm packages. `scripts/package` runs this; it needs only Python 3.11."""

import argparse
import base64
import hashlib
import io
import json
import re
import sys
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
SUMMARY = "Tells why a line of code is there, from git history and notes"
LICENCE = "MIT OR Apache-2.0"
LICENCE_FILES = ("LICENSE-APACHE", "LICENSE-MIT")


@dataclass(frozen=True)
class Platform:
    os: str
    """As Node names it, like `cpu`."""
    cpu: str
    wheel_tag: str

    @property
    def program(self) -> str:
        return "postil.exe" if self.os == "win32" else "postil"

    @property
    def npm_name(self) -> str:
        return f"@postil/cli-{self.os}-{self.cpu}"


# The release workflow builds these, for macOS 11 and later.
PLATFORMS = {
    "x86_64-unknown-linux-gnu": Platform("linux", "x64", "manylinux_2_{glibc}_x86_64"),
    "aarch64-unknown-linux-gnu": Platform("linux", "arm64", "manylinux_2_{glibc}_aarch64"),
    "x86_64-apple-darwin": Platform("darwin", "x64", "macosx_11_0_x86_64"),
    "aarch64-apple-darwin": Platform("darwin", "arm64", "macosx_11_0_arm64"),
    "x86_64-pc-windows-msvc": Platform("win32", "x64", "win_amd64"),
}


@dataclass(frozen=True)
class File:
    name: str
    content: bytes
    mode: int = 0o644


@dataclass(frozen=True)
class Release:
    version: str
    platform: Platform
    binary: bytes
    vsix: bytes | None
    out: Path
    level: int
    """Of compression."""


def licences(folder: str) -> list[File]:
    return [File(folder + name, (HERE.parent / name).read_bytes()) for name in LICENCE_FILES]


def glibc_needed(binary: bytes) -> int:
    """The minor version. The linker names each version whose symbols it took; 2.17 is Rust's own least."""
    return max([17, *map(int, re.findall(rb"\0GLIBC_2\.(\d+)", binary))])


def record_line(file: File) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(file.content).digest()).rstrip(b"=").decode()
    return f"{file.name},sha256={digest},{len(file.content)}\n"


def write_wheel(release: Release) -> None:
    """The binary is the script itself, so that no Python starts."""
    # A wheel's name has no room for the hyphen of `1.0.0-rc.1`.
    version = release.version.replace("-", "")
    name = f"postil-{version}"
    tag = "py3-none-" + release.platform.wheel_tag.format(glibc=glibc_needed(release.binary))
    info, shared = f"{name}.dist-info", f"{name}.data/data/share/postil"
    metadata = [
        "Metadata-Version: 2.4",
        "Name: postil",
        f"Version: {version}",
        f"Summary: {SUMMARY}",
        f"License-Expression: {LICENCE}",
        *(f"License-File: {file}" for file in LICENCE_FILES),
    ]
    files = [
        File(f"{name}.data/scripts/{release.platform.program}", release.binary, 0o755),
        File(f"{shared}/from-wheel", b"Tells postil that a Python package manager installed it.\n"),
        *([File(f"{shared}/postil.vsix", release.vsix)] if release.vsix is not None else []),
        *licences(f"{info}/licenses/"),
        File(f"{info}/METADATA", "".join(f"{line}\n" for line in metadata).encode()),
        File(
            f"{info}/WHEEL",
            f"Wheel-Version: 1.0\nGenerator: postil\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
        ),
    ]
    files.append(File(f"{info}/RECORD", ("".join(map(record_line, files)) + f"{info}/RECORD,,\n").encode()))
    path = release.out / f"{name}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for file in files:
            entry = zipfile.ZipInfo(file.name)
            # Marked as a regular file made on Unix, or installers drop the mode.
            entry.create_system, entry.external_attr = 3, (0o100000 | file.mode) << 16
            wheel.writestr(entry, file.content, zipfile.ZIP_DEFLATED, release.level)


def write_npm_package(release: Release, name: str, fields: dict[str, object], files: list[File]) -> None:
    manifest = {"name": name, "version": release.version, "description": SUMMARY, "license": LICENCE} | fields
    path = release.out / f"{name.removeprefix('@').replace('/', '-')}-{release.version}.tgz"
    with tarfile.open(path, "w:gz", compresslevel=release.level) as package:
        for file in [File("package.json", json.dumps(manifest, indent=2).encode()), *files, *licences("")]:
            entry = tarfile.TarInfo(f"package/{file.name}")
            entry.size, entry.mode = len(file.content), file.mode
            package.addfile(entry, io.BytesIO(file.content))


def write_npm_binary(release: Release) -> None:
    """It also serves alone, and then its command is the binary itself."""
    platform = release.platform
    fields: dict[str, object] = {
        "os": [platform.os],
        "cpu": [platform.cpu],
        **({"libc": ["glibc"]} if platform.os == "linux" else {}),
        "bin": {"postil": platform.program},
        # Yarn would otherwise leave it in a zip file.
        "preferUnplugged": True,
    }
    files = [File(platform.program, release.binary, 0o755)]
    files += [File("postil.vsix", release.vsix)] if release.vsix is not None else []
    write_npm_package(release, platform.npm_name, fields, files)


def write_npm_launcher(release: Release) -> None:
    """The same for every platform: npm leaves out the dependencies that do not fit."""
    fields: dict[str, object] = {
        "bin": {"postil": "postil.js"},
        "scripts": {"postinstall": "node link.js"},
        "optionalDependencies": {platform.npm_name: release.version for platform in PLATFORMS.values()},
    }
    files = [File(file.name, file.read_bytes(), 0o755) for file in sorted(HERE.glob("npm/*.js"))]
    write_npm_package(release, "postil", fields, files)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--version", required=True)
    parser.add_argument("--target", required=True)
    parser.add_argument("--vsix", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--quick", action="store_true")
    args = parser.parse_args()
    if args.target not in PLATFORMS:
        print(f"package: there is no wheel or npm package for {args.target}", file=sys.stderr)
        return
    release = Release(
        version=args.version,
        platform=PLATFORMS[args.target],
        binary=args.binary.read_bytes(),
        vsix=args.vsix.read_bytes() if args.vsix else None,
        out=args.out,
        level=0 if args.quick else 9,
    )
    for write in (write_wheel, write_npm_binary, write_npm_launcher):
        write(release)


if __name__ == "__main__":
    main()
