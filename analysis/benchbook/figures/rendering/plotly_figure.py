"""The plotly figure that `study.plot` returns, which also survives nbconvert and the report."""

import os
from typing import Any, Self

from plotly.graph_objects import Figure

from benchbook.figures.blocks import Views
from benchbook.figures.rendering import interactive
from benchbook.figures.rendering.display import (
    IN_REPORT,
    PLOTLY_MIME,
    Bundle,
    figure_bundle,
    plotly_config,
    with_picture,
)


class PlotlyFigure(Figure):  # type: ignore[misc]
    """Of the first view. Until it is restyled, a report publishes all views, with their images."""

    _views: Views = ()
    _as_drawn = ""
    _has_sent_plotly_js = False

    @classmethod
    def of(cls, views: Views) -> Self:
        figure = cls(interactive.with_heading(views[0]))
        figure._views, figure._as_drawn = views, figure.to_json()
        return figure

    def show(self, *arguments: Any, **options: Any) -> None:
        from IPython.core.getipython import get_ipython
        from IPython.display import display

        in_kernel = hasattr(get_ipython(), "kernel")
        bundle = self._repr_mimebundle_() if in_kernel and not (arguments or options) else {}
        if bundle:
            display(bundle, raw=True)  # type: ignore[no-untyped-call]
        else:
            super().show(*arguments, **options)

    def _ipython_display_(self) -> None:
        self.show()

    def _repr_mimebundle_(self, *arguments: Any, **options: Any) -> Bundle:
        bundle: Bundle = super()._repr_mimebundle_(*arguments, **options)
        # A renderer that the user chose is obeyed.
        if set(bundle) != {PLOTLY_MIME} or not self._views:
            return bundle
        if self.to_json() == self._as_drawn:
            return with_picture(figure_bundle(self._views))
        config = bundle[PLOTLY_MIME]["config"] = plotly_config(self._views[0])
        if IN_REPORT not in os.environ:
            # A picture of the chart would lack the user's changes. plotly.js weighs 5 MB.
            is_first = not PlotlyFigure._has_sent_plotly_js
            PlotlyFigure._has_sent_plotly_js = True
            bundle["text/html"] = self.to_html(config, include_plotlyjs=is_first, full_html=False)
        return bundle
