"""How much nirlab takes on. Past a limit it raises `LimitError`."""

MAX_NESTING = 1_000
MAX_INSTRUCTIONS = 1_000_000
MAX_SHADER_BYTES = 256 << 20
MAX_UNPACKED_BYTES = 1 << 30  # of a serialized shader or a saved trace
MAX_TYPE_DEPTH = 32
MAX_ROUNDS = 200
MAX_LOG_BYTES = 4 << 30  # after decompression
MAX_VALUE_PARTS = 65_536  # vectors in an array or struct that is loaded, stored or copied whole
MAX_COMPILE_SECONDS = 120  # for glslang
MAX_RANDOM_STATEMENTS = 10_000
