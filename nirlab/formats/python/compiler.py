"""Makes a shader of a function and of all that it calls.

It is a vertex shader, the stage with the least around it: the parameter `a` is the input
`in_a`, and the result is the output `out`.
"""

from nirlab.collector import without_collection
from nirlab.errors import LimitError
from nirlab.formats.python.definition import Definition
from nirlab.formats.python.statements import FunctionCompiler
from nirlab.formats.python.terms import Term, Typed, read
from nirlab.ir import Builder, Deref, Function, Shader, Type
from nirlab.ir.records import Param, Source


def input_names(definition: Definition) -> list[str]:
    return [f"in_{name}" for name in definition.params]


def output_names(definition: Definition) -> list[str]:
    count = len(definition.results)
    return ["out"] if count == 1 else [f"out_{position}" for position in range(count)]


def compile_shader(entry: Definition) -> Shader:
    shader = Shader()
    impls = {entry: shader.new_function(entry.name, entrypoint=True)}
    pending = [entry]

    def link(callee: Definition) -> Function:
        if callee not in impls:
            taken = any(impl.name == callee.name for impl in impls.values())
            name = f"{callee.name}_{len(impls)}" if taken else callee.name
            impls[callee] = shader.new_function(name, _params(callee))
            pending.append(callee)
        return impls[callee]

    offset = 0
    for definition in pending:
        compiler = FunctionCompiler(definition, impls[definition], link, offset)
        offset += definition.text.count("\n") + 1
        try:
            with without_collection():
                (_compile_entry if definition is entry else _compile_callee)(compiler)
        except RecursionError:
            cause = f"{definition.name} nests too deeply: split its longest expression"
            raise LimitError(cause) from None
        impls[definition].renumber()
    info = ("shader", "MESA_SHADER_VERTEX"), ("name", entry.name)
    text = "\n".join(definition.text for definition in pending)
    shader.set_header(info=info, source=Source("python", entry.name, text))
    return shader


def _params(definition: Definition) -> tuple[Param, ...]:
    return (
        *[Param(name="return")] * len(definition.results),
        *[
            Param(type.bit_size, type.length, name) if type.is_vector else Param(name=name)
            for name, type in definition.params.items()
        ],
    )


def _compile_entry(compiler: FunctionCompiler) -> None:
    b, definition = compiler.b, compiler.definition
    declare = b.impl.shader.new_variable
    inputs = zip(input_names(definition), definition.params.values(), strict=True)
    outputs = zip(output_names(definition), definition.results, strict=True)
    with compiler.at(definition.tree):
        arguments = [read(b, b.deref_var(declare(*pair, "shader_in"))) for pair in inputs]
    compiler.compile(arguments, [declare(*pair, "shader_out") for pair in outputs])


def _compile_callee(compiler: FunctionCompiler) -> None:
    b, definition = compiler.b, compiler.definition
    with compiler.at(definition.tree):
        results = [_pointer(b, index, type) for index, type in enumerate(definition.results)]
        arguments = [
            _value(b, index, type) if type.is_vector else _pointer(b, index, type)
            for index, type in enumerate(definition.params.values(), len(results))
        ]
    compiler.compile(arguments, results)


def _value(b: Builder, index: int, type: Type) -> Term:
    shape = {"bit_size": type.bit_size, "num_components": type.length}
    return Typed(b.intrinsic("load_param", indices={"param_idx": index}, **shape), type)


def _pointer(b: Builder, index: int, type: Type) -> Deref:
    address = b.intrinsic("load_param", num_components=1, indices={"param_idx": index})
    return b.deref_cast(address, "function_temp", type)
