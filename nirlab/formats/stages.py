"""The shader stages, by the names that people and file suffixes give them."""

from nirlab.errors import NirlabError

STAGES = ("vertex", "fragment", "compute")
SUFFIXES = {
    word: stage
    for stage, words in {
        "vertex": "vert vs vsh glslv",
        "fragment": "frag fs fsh glslf ps",
        "compute": "comp cs csh",
        "geometry": "geom gs gsh",
        "tessellation": "tesc tese tesscontrol tesseval",
        "mesh": "task",
        "ray tracing": "rgen rint rahit rchit rmiss rcall",
    }.items()
    for word in (stage, *words.split())
}


def supported_stage(word: str) -> str:
    """The stage's full name, if nirlab reads shaders of that stage."""
    stage = SUFFIXES.get(word.lower())
    if stage not in STAGES:
        cause = f"{stage} shaders are not supported" if stage else f"there is no stage {word}"
        raise NirlabError(f"{cause}; nirlab reads vertex, fragment and compute shaders")
    return stage
