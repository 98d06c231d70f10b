"""Live plots."""

from shrinklab.ui.plots.plot_view import PlotView
from shrinklab.ui.plots.tabs import PlotTabs

__all__ = ["PlotTabs", "PlotView"]
