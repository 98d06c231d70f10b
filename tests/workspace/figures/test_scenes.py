import itertools
import json

import numpy as np
import pytest

from shrinklab.sdk import Axis, Chart, HeatMap, Images, Mark, Series, Table
from shrinklab.workspace.figures import View, format_number, overlay
from shrinklab.workspace.figures.palette import BLANK, PLACES, color
from shrinklab.workspace.figures.rasters import Tiling
from shrinklab.workspace.figures.readouts import read_at
from shrinklab.workspace.figures.scales import Scale, fit_scale
from shrinklab.workspace.figures.staging import stage

X = np.arange(5.0)


def test_a_view_survives_json_and_ignores_fields_from_the_future():
    view = View((0.5, 2.0), None, False, True, ("a", "b"), "Weight", True)
    assert View.from_json(json.loads(json.dumps(view.to_json())) | {"tilt": 3}) == view
    assert View().to_json() == {}


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.123456, "0.1235"), (-2e-7, "−2×10⁻⁷"), (1e-5, "10⁻⁵"), (123456.7, "123457"), (np.nan, "–"),
        (-0.0, "0"), (np.int64(-3), "−3"), (np.True_, "yes"), (-np.inf, "−∞"), ("a-b", "a-b"),
        (2.5e9, "2.5×10⁹"),
    ],
)  # fmt: skip
def test_numbers_read_naturally(value, text):
    assert format_number(value) == text


def test_ticks_are_distinct_inside_the_range_and_say_their_value():
    rng, lowered = np.random.default_rng(0), str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789")
    for _ in range(1500):
        log = rng.random() < 0.5
        low = rng.normal() * (8 if log else 10 ** rng.uniform(-12, 12))
        high = low + (10 ** rng.uniform(-3, 1.7) if log else abs(low) * 10 ** rng.uniform(-4, 2))
        scale = Scale(log=log)
        labels = scale.ticks((low, high), rng.uniform(8, 80), across=rng.random() < 0.5).labels
        assert len(set(labels.values())) == len(labels) >= 2, (log, low, high)
        for position, text in labels.items():
            assert low - 1e-6 * (high - low) <= position <= high + 1e-6 * (high - low)
            if text[-1] in "⁰¹²³⁴⁵⁶⁷⁸⁹":
                text = text.replace("×10", "e") if "×" in text else text.replace("10", "1e", 1)
            assert float(text.translate(lowered)) == pytest.approx(scale.value(position), rel=1e-9, abs=0)


def test_whole_numbers_get_whole_ticks():
    scale = fit_scale(Axis(), [np.arange(1, 4)])
    assert list(scale.ticks(scale.span, 80, across=True).labels.values()) == ["1", "2", "3"]


def test_a_log_axis_shows_zeros_at_a_labelled_floor():
    chart = Chart("c", "", (Series("gap", X, np.array([1, 0.1, 0.01, 0, -1])),), y=Axis(log=True))
    scene = stage(chart, View(), 500)
    y = scene.traces[0].y
    assert scene.y.span[0] < y[3] == y[4] == scene.rules[0].position < -2
    assert [entry.label for entry in scene.legend] == ["gap", "Zero or below"]
    assert read_at(chart, scene, 4, y[4], (0.01, 0.01)).text == "gap\nx: 4\ny: −1"


def test_hiding_a_curve_refits_the_range_and_keeps_the_others_colours():
    chart = Chart("c", "", (Series("big", X, 1000 * X), Series("small", X, X)))
    scene = stage(chart, View(hidden=("big",)), 500)
    assert scene.y.span[1] < 5
    assert [shape.look.place for shape in scene.shapes] == [1]


def test_an_unlabelled_series_hides_with_its_partner():
    series = (Series("a", X, X, color=2), Series("", X, X, "bars", color=2), Series("", X, X))
    assert View(hidden=("a",)).shown(series) == [series[2]]


@pytest.mark.parametrize("direction", [1, -1])
def test_thinning_keeps_spikes_and_gaps_and_zooming_restores_every_point(direction):
    y = np.random.default_rng(0).normal(size=200_000)
    y[[1234, 150_001]], y[90_000:95_000] = (50, -60), np.nan
    chart = Chart("c", "", (Series("", np.arange(len(y))[::direction], y[::direction]),))
    line = stage(chart, View(), 500).shapes[0]
    assert len(line.x) < 1100
    assert (np.nanmax(line.y), np.nanmin(line.y)) == (50, -60)
    assert np.isnan(line.y[(line.x >= 90_000) & (line.x < 95_000)]).all()
    close = stage(chart, View(x_range=(1000, 1300)), 500).shapes[0]
    assert set(range(1000, 1301)) <= set(close.x)


def test_a_large_scatter_keeps_its_outliers():
    x, y = np.random.default_rng(0).normal(size=(2, 200_000))
    x[7], y[7] = 30, 30
    dots = stage(Chart("c", "", (Series("", x, y, "points"),)), View(), 600).shapes[0]
    assert len(dots.x) < 5000
    assert dots.x.max() == 30


def test_a_point_between_two_gaps_is_still_drawn():
    scene = stage(Chart("c", "", (Series("", X, np.array([1, np.nan, 2, np.nan, np.nan])),)), View(), 500)
    assert [list(shape.x) for shape in scene.shapes if shape.kind == "dots"] == [[0, 2]]


def test_every_pixel_of_a_tiling_leads_back_to_its_picture():
    rng = np.random.default_rng(0)
    for count, height, width in rng.integers(1, 12, (20, 3)):
        pictures = rng.integers(0, 255, (count, height, width))
        plot = Images("i", "", pictures, labels=("a",) * count, limits=(0, 254))
        pixels, tiling = stage(plot, View(), 500).raster.pixels, Tiling.of(plot)
        assert (pixels != BLANK).sum() == pictures.size
        for (row, column), level in np.ndenumerate(pixels):
            found = tiling.locate(column + 0.5, row + 0.5)
            assert level == (BLANK if found is None else pictures[found])


def test_heat_map_cells_lie_at_their_values_however_they_are_spaced_and_ordered():
    values = np.array([[10.0, 1.0, 2.0], [20.0, np.nan, 4.0]])
    plot = HeatMap(
        "h", "", values, np.array([10, 1, 2]), np.array([0.1, 0.2]), Axis("m"), Axis("s"), Axis("v")
    )
    scene = stage(plot, View(), 500)
    assert read_at(plot, scene, 7, 0.19, (1, 1)).text == "m: 10\ns: 0.2\nv: 20"
    left, right = scene.raster.x
    columns = ((np.array([1, 2, 5.9, 6.1]) - left) / (right - left) * scene.raster.pixels.shape[1]).astype(
        int
    )
    assert list(scene.raster.pixels[1, columns]) == [BLANK, 40, 40, 254]


def linear_rgb(place):
    channels = np.array(list(bytes.fromhex(color(place)[1:]))) / 255
    return np.where(channels < 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)


def test_the_first_colours_differ_in_grey():
    lightness = [116 * np.cbrt(linear_rgb(place) @ [0.2126, 0.7152, 0.0722]) - 16 for place in range(4)]
    assert np.diff(np.sort(lightness)).min() > 10


@pytest.mark.parametrize(
    ("mix", "blue"), [((0.112, 0.888), (0.004, -0.004)), ((0.293, 0.707), (-0.022, 0.022))]
)
def test_all_colours_differ_without_red_or_green_cones(mix, blue):
    seen = np.array([[*mix, 0], [*mix, 0], [*blue, 1]])
    colors = [(seen @ linear_rgb(place)).clip(0, 1) ** (1 / 2.2) for place in range(PLACES)]
    assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(colors, 2)) > 0.2


def test_an_overlay_merges_charts_and_sets_other_plots_side_by_side():
    def plots(scale):
        series = (Series("Training", X, scale * X), Series("Validation", X, 2 * scale * X))
        marks = (Mark("y", 1, "Baseline"), Mark("x", scale, "Best"))
        return [Chart("loss", "Loss", series, marks=marks, sets="lam"), Table("t", "Genes", {"a": X})]

    chart, *tables = overlay([("A", plots(1)), ("B", plots(2))])
    assert [(s.label, s.color, s.style) for s in chart.series] == [
        ("A: Training", 0, "line"), ("A: Validation", 0, "dashed"),
        ("B: Training", 1, "line"), ("B: Validation", 1, "dashed"),
    ]  # fmt: skip
    assert [mark.label for mark in chart.marks] == ["Baseline", "A: Best", "B: Best"]
    assert chart.sets is None
    assert [(table.title, table.tab) for table in tables] == [("A: Genes", "Genes"), ("B: Genes", "Genes")]
    assert len({table.id for table in tables}) == 2


def test_a_curve_that_all_runs_share_is_drawn_once():
    runs = [(f"Run {k}", [Chart("c", "", (Series("True", X, X), Series("Found", X, X + k)))]) for k in (1, 2)]
    assert [(s.label, s.color) for s in overlay(runs)[0].series] == [("True", -1), ("Run 1", 0), ("Run 2", 1)]


def test_charts_with_different_axes_are_not_merged():
    runs = [(name, [Chart("c", "", (Series("", X, X),), Axis(name))]) for name in ("Layers", "Sparsity")]
    assert [chart.x.label for chart in overlay(runs)] == ["Layers", "Sparsity"]
