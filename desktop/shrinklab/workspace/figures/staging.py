"""From a plot and the user's view of it to a scene."""

from shrinklab.sdk.plots import Chart, HeatMap, Images
from shrinklab.workspace.figures.curves import chart_scene
from shrinklab.workspace.figures.rasters import heat_map_scene, images_scene
from shrinklab.workspace.figures.scene import Scene
from shrinklab.workspace.figures.view import View

Drawing = Chart | HeatMap | Images


def stage(plot: Drawing, view: View, columns: int) -> Scene:
    """The scene, with as much detail as `columns` pixels across can show."""
    if isinstance(plot, Chart):
        return chart_scene(plot, view, columns)
    if isinstance(plot, HeatMap):
        return heat_map_scene(plot, view, columns)
    return images_scene(plot, view)
