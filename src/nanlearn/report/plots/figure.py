"""A figure that needs no pyplot."""

import io

from matplotlib.figure import Figure


class NotebookFigure(Figure):
    """Shows itself in a notebook, which a plain figure does only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=120)
        return picture.getvalue()
