"""Debug information: the source that a module carries, and the line that code comes from."""

import re
from collections.abc import Mapping

from nirlab.formats.spirv.binary import Inst, name_of, read_string
from nirlab.ir.records import Source

_GLSLANG = 8  # its number as a generator
_DEBUG_UNIT, _DEBUG_SOURCE, _DEBUG_SOURCE_CONTINUED = 1, 35, 102
_DEBUG_LINE, _DEBUG_NO_LINE = 103, 104
# glslang puts its options before the source, where SPIR-V 1.0 has no better place for them.
_OPTIONS = re.compile(r"\A(?:// OpModuleProcessed .*\n)+#line 1\n")
LINE_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*line[ \t].*", re.MULTILINE)


class LineTracker:
    """Follows the first file whose text is in the module. Code from other files has line 0."""

    def __init__(self) -> None:
        self.generator = 0
        self.line = 0
        self._strings: dict[int, str] = {}
        self._language = ""
        self._file = 0
        self._pieces: list[str] = []
        self._is_main_file = False
        self._debug_files: dict[int, int] = {}

    def source(self, module_name: str) -> Source | None:
        """None if the module has no source, or if its lines are not numbered as they stand."""
        text = _OPTIONS.sub("", "".join(self._pieces))
        if not text or LINE_DIRECTIVE.search(text):
            return None
        return Source(self._language, self._strings.get(self._file) or module_name, text)

    def read(self, inst: Inst) -> bool:
        """Take in an instruction, if it is about the source."""
        operands = inst.operands
        match inst.op:
            case "Line":
                self.line = operands[1] if operands[0] == self._file else 0
            case "NoLine":
                self.line = 0
            case "String":
                self._strings[inst.id] = read_string(operands)[0]
            case "Source":
                self._language = _language(operands[0])
                if len(operands) > 3:
                    self._open(operands[2], read_string(operands[3:])[0])
            case "SourceContinued":
                self._extend(read_string(operands)[0])
            case _:
                return False
        return True

    def read_debug_info(self, inst: Inst, number: int, definitions: Mapping[int, Inst]) -> None:
        """Take in an instruction of NonSemantic.Shader.DebugInfo."""
        operands = inst.operands
        if number == _DEBUG_UNIT:
            self._language = _language(definitions[operands[3]].operands[0])
        elif number == _DEBUG_SOURCE:
            self._debug_files[inst.id] = operands[0]
            self._open(operands[0], self._strings[operands[1]] if operands[1:] else "")
        elif number == _DEBUG_SOURCE_CONTINUED:
            self._extend(self._strings[operands[0]])
        elif number == _DEBUG_LINE and self._debug_files[operands[0]] == self._file:
            self.line = definitions[operands[1]].operands[0]
        elif number in (_DEBUG_LINE, _DEBUG_NO_LINE):
            self.line = 0

    def end_block(self) -> None:
        # A line ends with its block, but older glslang names a line only when it changes.
        if self.generator != _GLSLANG:
            self.line = 0

    def _open(self, file: int, text: str) -> None:
        self._is_main_file = bool(text) and not self._pieces
        if self._is_main_file:
            self._file = file
            self._pieces.append(text)

    def _extend(self, text: str) -> None:
        if self._is_main_file:
            self._pieces.append(text)


def _language(number: int) -> str:
    return name_of("SourceLanguage", number).replace("ESSL", "GLSL").lower()
