"""The explorer: widgets for Jupyter, and the same as one offline page.

Python answers questions about a trace as plain data (`session`), and the JavaScript in `static/`
draws the answers. A widget asks the kernel; an exported page carries the answers with it.
"""

from nirlab.ui.page import export
from nirlab.ui.widgets import (
    CfgView,
    DominatorView,
    Explorer,
    ListingView,
    LivenessView,
    MetadataView,
    PassView,
    SourceView,
    explore,
    show,
)

__all__ = [
    "CfgView",
    "DominatorView",
    "Explorer",
    "ListingView",
    "LivenessView",
    "MetadataView",
    "PassView",
    "SourceView",
    "explore",
    "export",
    "show",
]
