"""A widget that leaves a picture in the saved notebook, for readers without a kernel."""

import base64
import html
import uuid

import anywidget
import traitlets
from IPython.display import display

from nirlab.errors import NirlabError


class PicturedWidget(anywidget.AnyWidget):
    """Subclasses define `picture`, and their JavaScript calls `hideStill` from `still.js`."""

    _still = traitlets.Unicode().tag(sync=True)  # the picture's class

    @traitlets.default("_still")
    def _new_class(self) -> str:
        return f"nl-still-{uuid.uuid4().hex}"

    def picture(self) -> bytes:
        """What the widget shows, as SVG."""
        raise NotImplementedError

    def _ipython_display_(self) -> None:
        data, metadata = self._repr_mimebundle_() or ({}, {})
        display(data, metadata=metadata, raw=True)  # type: ignore[no-untyped-call]
        try:
            source = f"data:image/svg+xml;base64,{base64.b64encode(self.picture()).decode()}"
            still = f'<img src="{source}" alt="A still picture. Run the cell to explore it.">'
        except NirlabError as error:
            still = html.escape(f"Run the cell to explore. There is no still picture: {error}")
        page = {"text/html": f'<div class="{self._still}">{still}</div>'}
        display(page, raw=True)  # type: ignore[no-untyped-call]
