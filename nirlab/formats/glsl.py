"""GLSL and HLSL: glslang compiles them to SPIR-V, and the SPIR-V reader takes it from there."""

import re
import shutil
import subprocess
import tempfile
from itertools import product
from pathlib import Path
from typing import NamedTuple

from nirlab.errors import LimitError, NirlabError
from nirlab.formats.glsl_dialects import for_glslang, stage_of
from nirlab.formats.spirv import read_spirv
from nirlab.ir import Shader
from nirlab.ir.records import Source
from nirlab.limits import MAX_COMPILE_SECONDS

_COMMON = ("-g", "--auto-map-bindings", "--auto-map-locations")
_VULKAN, _OPENGL = ("--target-env", "vulkan1.2"), ("--target-env", "opengl")
_ERROR = re.compile(r"^ERROR: (?:(.*?):(\d+): )?(?:'' : +)?(.*?)\s*$", re.MULTILINE)
_SUMMARY = re.compile(r"compilation terminated|\d+ compilation errors")
_LARGEST_SOURCE = 16 << 20
_ERRORS_SHOWN = 10
_LINE_WIDTH = 160


class _Complaint(NamedTuple):
    line: int  # 0 if it is about the whole shader or an included file
    message: str


def find_glslang() -> str | None:
    return shutil.which("glslangValidator") or shutil.which("glslang")


def compile_glsl(
    text: str, stage: str | None = None, name: str = "GLSL", *, entry: str | None = None
) -> Shader:
    """Compile GLSL for Vulkan, OpenGL or WebGL.

    `name` is the file's path, if there is one: its suffix tells the stage, and includes are looked
    for beside it. Where neither it nor `stage` tells, the stage is worked out from the text.
    """
    if entry not in (None, "main"):
        raise NirlabError(f"{name}: a GLSL shader's entry point is main, not {entry}")
    source = _source("glsl", name, text)
    stage = stage_of(source, stage)
    return _compile(source, for_glslang(source.text, stage), stage, [_VULKAN, _OPENGL])


def compile_hlsl(
    text: str, stage: str | None = None, name: str = "HLSL", *, entry: str | None = None
) -> Shader:
    """Compile the HLSL function `entry`, or else `main`."""
    source = _source("hlsl", name, text)
    options = (*_VULKAN, "-D", "-e", entry or "main")
    return _compile(source, [source.text], stage_of(source, stage), [options])


def _source(language: str, name: str, text: str) -> Source:
    if len(text) > _LARGEST_SOURCE:
        raise LimitError(f"{name}: the source is past the limit of {_LARGEST_SOURCE >> 20} MB")
    return Source(language, name, re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")))


def _compile(
    source: Source, texts: list[str], stage: str, targets: list[tuple[str, ...]]
) -> Shader:
    """Take the first text that a target accepts, or report the attempt that got furthest."""
    failures = []
    for text, options in product(texts, targets):
        outcome = _run_glslang(text, source.name, ["-S", stage[:4], *options])
        if isinstance(outcome, bytes):
            return read_spirv(outcome, source.name, source=source)
        failures.append(outcome)
    complaints = max(failures, key=lambda found: (found[0].line or len(text), -len(found)))
    raise NirlabError(_report(source, stage, complaints))


def _run_glslang(text: str, name: str, options: list[str]) -> bytes | list[_Complaint]:
    program = find_glslang()
    if program is None:
        raise NirlabError(
            f"{name}: compiling it needs glslang, which is not installed. Install it with "
            "`conda install -c conda-forge glslang`, `apt install glslang-tools` or "
            "`brew install glslang`. SPIR-V and NIR files load without it"
        )
    includes = f"-I{Path(name).expanduser().absolute().parent}"
    with tempfile.TemporaryDirectory() as folder:
        command = [program, "--stdin", *options, *_COMMON, includes, "-o", "out.spv"]
        try:
            done = subprocess.run(
                command,
                input=text.encode(errors="replace"),
                cwd=folder,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=MAX_COMPILE_SECONDS,
            )
        except subprocess.TimeoutExpired:
            limit = f"the limit of {MAX_COMPILE_SECONDS} seconds"
            raise LimitError(f"{name}: glslang ran for longer than {limit}") from None
        except OSError as error:
            raise NirlabError(f"cannot run {program}: {error.strerror}") from None
        log, output = done.stdout.decode(errors="replace"), Path(folder, "out.spv")
        if "Entry point not found" in log:  # For HLSL this is a warning, and the shader is empty.
            return [_Complaint(0, "there is no such entry point. Name one with entry= or --entry")]
        if done.returncode == 0 and output.exists():
            return output.read_bytes()
    ending = f"glslang stopped with status {done.returncode}. {log.removeprefix('stdin').strip()}"
    return _complaints(log) or [_Complaint(0, ending)]


def _complaints(log: str) -> list[_Complaint]:
    found = []
    for file, line, message in _ERROR.findall(log):
        if not _SUMMARY.match(message):
            is_own = file in ("", "0", "stdin")
            place = "" if is_own else f"{file}, line {line}: "
            found.append(_Complaint(int(line or 0) if is_own else 0, place + message))
    # Linking goes ahead after an error, and then only complains of what the error hid.
    causes = [complaint for complaint in found if not complaint.message.startswith("Link")]
    if not causes and "Missing entry point" in log:
        return [_Complaint(0, "it has no function `void main()`")]
    return causes or found


def _report(source: Source, stage: str, complaints: list[_Complaint]) -> str:
    lines = source.text.split("\n")
    report = [f"{source.name} does not compile as a {stage} shader:"]
    for line, message in complaints[:_ERRORS_SHOWN]:
        if 0 < line <= len(lines):
            report += [
                f"  line {line}: {message}",
                f"      {lines[line - 1].strip()[:_LINE_WIDTH]}",
            ]
        else:
            report.append(f"  {message}")
    if len(complaints) > _ERRORS_SHOWN:
        report.append(f"  and {len(complaints) - _ERRORS_SHOWN} more")
    return "\n".join(report)
