"""The IR: everything that a pass needs to read and edit a shader."""

from nirlab.ir.builder import Builder, Operand
from nirlab.ir.cursor import Cursor
from nirlab.ir.function import Function
from nirlab.ir.instrs import (
    Alu,
    Call,
    Const,
    Deref,
    Intrinsic,
    Jump,
    ParallelCopy,
    Phi,
    Tex,
    Undef,
)
from nirlab.ir.metadata import Metadata
from nirlab.ir.records import NO_INDEX, Snapshot
from nirlab.ir.shader import Shader
from nirlab.ir.tree import Block, Body, Construct, If, Loop, Node
from nirlab.ir.types import Type, glsl_type
from nirlab.ir.values import Instr, Src, Value
from nirlab.ir.variables import Constant, Variable

__all__ = [
    "NO_INDEX",
    "Alu",
    "Block",
    "Body",
    "Builder",
    "Call",
    "Const",
    "Constant",
    "Construct",
    "Cursor",
    "Deref",
    "Function",
    "If",
    "Instr",
    "Intrinsic",
    "Jump",
    "Loop",
    "Metadata",
    "Node",
    "Operand",
    "ParallelCopy",
    "Phi",
    "Shader",
    "Snapshot",
    "Src",
    "Tex",
    "Type",
    "Undef",
    "Value",
    "Variable",
    "glsl_type",
]
