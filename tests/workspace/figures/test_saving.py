import csv
import io
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from shrinklab.sdk import Axis, Chart, Images, InputError, Series, Table
from shrinklab.workspace.figures import FigureStyle, View, export_plots, file_stem, render_figure, save_figure
from shrinklab.workspace.figures.palette import color
from tests.workspace.figures.gallery import HOSTILE, awkward, gallery

PLOTS = {plot.id: plot for plot in gallery() + awkward()}
X = np.arange(3.0)


def svg_texts(plot, view=None, style=None):
    tree = ElementTree.fromstring(render_figure(plot, "svg", view, style))
    return [element.text for element in tree.iter("{http://www.w3.org/2000/svg}text")]


def pixels_of(plot, view=None, style=None):
    return np.asarray(Image.open(io.BytesIO(render_figure(plot, "png", view, style))).convert("RGB"))


def rows_of(plot, path, view=None):
    save_figure(plot, path, view)
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("plot", PLOTS.values(), ids=range(len(PLOTS)))
def test_every_kind_of_plot_exports(plot, tmp_path):
    assert not plot.title or plot.title in svg_texts(plot)
    for format in ("csv", "tex"):
        assert export_plots([plot], tmp_path, format)[0].stat().st_size > 0


def test_a_pdf_has_the_asked_size_and_real_fonts():
    pdf = render_figure(PLOTS["loss"], "pdf", style=FigureStyle(85, 60))
    box = [float(number) for number in re.search(rb"/MediaBox \[([^\]]*)\]", pdf)[1].split()]
    assert np.array(box[2:]) / 72 * 25.4 == pytest.approx([85, 60])
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf


def test_a_png_has_the_asked_resolution():
    assert pixels_of(PLOTS["loss"], style=FigureStyle(127, 50.8, dpi=100)).shape == (200, 500, 3)


def test_the_figure_keeps_zoom_log_axes_and_hidden_curves():
    view = View(x_range=(20, 40), y_log=False, hidden=("Validation",))
    texts = svg_texts(PLOTS["loss"], view)
    assert {"20", "40", "0.2", "Training"} <= set(texts)
    assert not {"50", "10", "Validation", "10⁻³"} & set(texts)
    orange = list(bytes.fromhex(color(1)[1:]))
    assert (pixels_of(PLOTS["loss"]) == orange).all(axis=2).any()
    assert not (pixels_of(PLOTS["loss"], view) == orange).all(axis=2).any()


def test_wording_can_be_edited_or_removed():
    style = FigureStyle(title="", x_label="Pass", legend=(("Training", "Fitted"), ("ISTA", "")))
    texts = set(svg_texts(PLOTS["loss"], style=style))
    assert {"Pass", "Loss", "Fitted", "Validation"} <= texts
    assert not {"Loss during training", "Epoch", "Training", "ISTA"} & texts


def test_symbols_are_added_to_curves_on_request():
    plain, marked = (
        render_figure(PLOTS["loss"], "svg", style=FigureStyle(symbols=on)) for on in (False, True)
    )
    assert marked.count(b"<use") >= plain.count(b"<use") + 14


def test_a_table_that_does_not_fit_says_so():
    table = Table("t", "", {"v": np.arange(1000)})
    assert "The first 40 of 1,000 rows" in svg_texts(table)


def test_pictures_are_the_right_way_up():
    picture = np.zeros((1, 2, 2, 3))
    picture[0, 0, 0, 0] = 1
    pixels = pixels_of(Images("i", "", picture), style=FigureStyle(dpi=50))
    rows, columns = np.nonzero((pixels[..., 0] > 250) & (pixels[..., 1] < 5))
    assert rows.mean() < len(pixels) / 3
    assert columns.mean() < pixels.shape[1] / 3


def test_names_stay_text_in_figures():
    assert set(HOSTILE[:3]) <= set(svg_texts(PLOTS[HOSTILE[3]]))
    assert "基因" in svg_texts(Chart("c", "基因", ()))


def test_names_stay_text_in_spreadsheets_and_numbers_keep_every_digit(tmp_path):
    table = Table(
        "t", "", {"=A1": ["@x", "-1", " +cmd", 'a,"b'], "v": np.array([0.1 + 0.2, -1, np.nan, 1e-300])}
    )
    assert rows_of(table, tmp_path / "t.csv") == [
        ["'=A1", "v"], ["'@x", "0.30000000000000004"], ["-1", "-1.0"], ["' +cmd", ""], ['a,"b', "1e-300"],
    ]  # fmt: skip


def test_names_stay_text_in_latex(tmp_path):
    table = Table("t", "", {"λ_1": ["50% & $5 #1", "[a]ℓ₁\x01", "\\input{x}"], "v": np.array([-2e-7, 1, 2])})
    save_figure(table, tmp_path / "t.tex")
    text = (tmp_path / "t.tex").read_text("ascii")
    for expected in (
        r"\lambda",
        r"\_1",
        r"50\% \& \$5 \#1",
        "{}[a]",
        r"{\textbackslash}input\{x\}",
        "^{-7}",
        "$_{1}$ &",
    ):
        assert expected in text


def test_curves_become_columns_if_they_share_x_and_rows_otherwise(tmp_path):
    a, b = Series("a", X, X**2, low=X - 1, high=X + 9), Series("b", X[:1], -X[1:2])
    chart = Chart("c", "", (a, b), Axis("m"), Axis("Error"))
    wide = rows_of(chart, tmp_path / "wide.csv", View(hidden=("b",)))
    assert (wide[0], wide[3]) == (["m", "a", "a (low)", "a (high)"], ["2.0", "4.0", "1.0", "11.0"])
    assert rows_of(chart, tmp_path / "long.csv")[4] == ["b", "0.0", "-1.0", "", ""]


def test_a_table_exports_as_sorted_with_missing_values_last(tmp_path):
    for view, order in ((View(sort="Weight", descending=True), "bcA"), (View(sort="Gene"), "Abc")):
        assert "".join(row[0] for row in rows_of(PLOTS["genes"], tmp_path / "t.csv", view)[1:]) == order


def test_exports_never_overwrite_or_leave_their_folder(tmp_path):
    (tmp_path / "run-1-é.csv").write_text("mine")
    paths = export_plots([PLOTS[HOSTILE[3]]] * 2, tmp_path, "csv", prefix="../Run 1")
    assert paths == [tmp_path / "run-1-é-2.csv", tmp_path / "run-1-é-3.csv"]
    assert (tmp_path / "run-1-é.csv").read_text() == "mine"
    assert [file_stem("NUL"), file_stem("", "?")] == ["nul-figure", "figure"]
    assert len(file_stem("基" * 300, "因" * 300).encode()) < 200


def test_a_refused_export_leaves_the_old_file(tmp_path):
    path = tmp_path / "figure.png"
    path.write_text("mine")
    with pytest.raises(InputError, match="million pixels"):
        save_figure(PLOTS["loss"], path, style=FigureStyle(1000, 1000, dpi=1200))
    with pytest.raises(InputError, match="pdf, svg, png"):
        save_figure(PLOTS["loss"], tmp_path / "figure.doc")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["mine"]


def test_importing_loads_neither_matplotlib_nor_qt():
    code = (
        "import sys, shrinklab.workspace.figures; print({'matplotlib', 'PySide6', 'jinja2'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
