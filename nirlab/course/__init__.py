"""For teaching: textbook graphs, algorithms step by step, exercises and cell magics.

Each name is imported when it is first used, because `import nirlab` registers the magics.
"""

lazy from nirlab.course.exercises import grade, grade_moves
lazy from nirlab.course.lessons import explore_graph, flow_graph, watch, watch_copies
lazy from nirlab.course.verdicts import Verdict

__all__ = [
    "Verdict",
    "explore_graph",
    "flow_graph",
    "grade",
    "grade_moves",
    "watch",
    "watch_copies",
]
