"""What `nirlab run` and `nirlab blame` are given: data for a shader, and a shader of a log."""

import io
import json
import re
import sys
from argparse import ArgumentParser, Namespace
from typing import Any, cast

import numpy as np

from nirlab.cli.streams import STANDARD_INPUT
from nirlab.errors import NirlabError
from nirlab.files import decode, read_bytes
from nirlab.formats.log.store import store_stream
from nirlab.interpreter.allowance import MAX_RUN_BYTES, within_memory
from nirlab.interpreter.layout import convert
from nirlab.tracing.logs import Log, open_log
from nirlab.tracing.steps import Trace

_TYPES = [f"{kind}{bits}" for kind in ("uint", "int", "float") for bits in (8, 16, 32, 64)]
_TYPES.remove("float8")


def add_input_options(parser: ArgumentParser) -> None:
    parser.epilog = (
        'DATA is numbers (1,2,3), JSON ([[1,2],[3,4]] or {"member": 5}), zeros:COUNT, or '
        "@FILE (.npy, .json, or raw bytes). A type may come first, as in uint32:1,2,3."
    )
    for flags, name, help in (
        (("-b", "--buffer"), "BINDING", "a buffer; SET.BINDING outside set 0"),
        (("-i", "--input"), "NAME", "an input or uniform: one value, or one for each invocation"),
        (("--texture",), "BINDING", "a texture, indexed [y][x][channel]"),
        (("--image",), "BINDING", "a storage image, indexed [y][x][channel]"),
    ):
        parser.add_argument(*flags, action="append", default=[], metavar=f"{name}=DATA", help=help)
    parser.add_argument("--push-constants", metavar="DATA")
    parser.add_argument("-w", "--workgroups", metavar="X,Y,Z", help="how many to run")
    parser.add_argument("-n", "--invocations", type=int, help="how many vertices or pixels to run")


@within_memory()
def given_inputs(args: Namespace) -> dict[str, Any]:
    """The arguments for `nirlab.run` that the input options stand for."""
    return {
        "buffers": dict(map(_assignment, args.buffer)),
        "inputs": dict(map(_assignment, args.input)),
        "textures": dict(map(_assignment, args.texture)),
        "images": dict(map(_assignment, args.image)),
        "push_constants": _data(args.push_constants) if args.push_constants else None,
        "workgroups": _data(args.workgroups) if args.workgroups else None,
        "invocations": args.invocations,
    }


def given_log(file: str) -> Log:
    if file == "-":
        return Log(store_stream(cast(io.BufferedIOBase, sys.stdin.buffer), STANDARD_INPUT))
    return open_log(file)


def chosen_trace(log: Log, shader: str) -> Trace:
    return log[number_or_name(shader, len(log), "shaders of this log")]


def number_or_name(text: str, count: int, what: str) -> int | str:
    if text.isdecimal() and int(text) >= count:
        raise NirlabError(f"the {what} are 0 to {count - 1}, not {text}")
    return int(text) if text.isdecimal() else text


def _assignment(text: str) -> tuple[Any, Any]:
    name, equals, data = text.partition("=")
    if not equals or not name:
        raise NirlabError(f"expected NAME=DATA, such as 0=1,2,3, not `{text}`")
    if not all(part.isdecimal() for part in name.split(".")):
        return name, _data(data)
    numbers = tuple(map(int, name.split(".")))
    return numbers if len(numbers) > 1 else numbers[0], _data(data)


def _data(text: str) -> Any:
    dtype, _, rest = text.partition(":")
    if dtype in _TYPES:
        data = _data(rest)
        if isinstance(data, bytes):
            return np.frombuffer(data, dtype, len(data) // np.dtype(dtype).itemsize)
        return convert(data, np.dtype(dtype), f"`{text}`")
    try:
        if dtype == "zeros":
            if not 0 < int(rest) <= MAX_RUN_BYTES // 8:
                raise ValueError("the count is out of range")
            return np.zeros(int(rest), int)
        if not text.startswith("@"):
            return json.loads(f"[{text}]" if "," in text and text[0] not in "[{" else text)
        content = read_bytes(text[1:])
        if text.endswith(".npy"):
            return np.load(io.BytesIO(content), allow_pickle=False)
        return json.loads(decode(content)) if text.endswith(".json") else content
    except (ValueError, EOFError, RecursionError) as error:
        raise NirlabError(f"cannot read `{text[:60]}` as data: {error}") from None


def in_terms_of_options(message: str) -> str:
    message = re.sub(r"Pass buffers=\{'?(.+?)'?: (\{.*\})\}", r"Pass --buffer '\1=\2'", message)
    message = re.sub(r"push_constants=(\{.*\})", r"--push-constants '\1'", message)
    message = re.sub(r"Pass (\w+)s=\{'?(.+?)'?: \.\.\.\}", r"Pass --\1 \2=DATA", message)
    return message.replace("push_constants=...", "--push-constants").replace(" a seed", " --seed")
