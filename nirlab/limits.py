"""How much nirlab takes on. Past a limit it raises `LimitError`."""

MAX_NESTING = 1_000
MAX_INSTRUCTIONS = 1_000_000
MAX_SHADER_BYTES = 256 << 20
MAX_TYPE_DEPTH = 32
MAX_ROUNDS = 200
