"""The sample shaders and logs that ship with nirlab."""

from pathlib import Path

from nirlab.errors import NirlabError


def example(name: str) -> Path:
    """The path of a sample file, such as `gcd.nir`."""
    files = {path.name: path for path in Path(__file__).parent.glob("[a-z]*.*")}
    if name not in files:
        raise NirlabError(
            f"there is no example called {name}. There are: {', '.join(sorted(files))}"
        )
    return files[name]
