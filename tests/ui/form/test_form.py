from dataclasses import replace
from typing import Literal

import numpy as np
import pytest
from PySide6.QtWidgets import QLineEdit, QSlider

from shrinklab import sdk
from shrinklab.ui.form.form import ModelForm
from shrinklab.ui.orders import Order
from shrinklab.workspace.parameters import parse_params, parse_values
from shrinklab.workspace.plugins import registry
from tests.toy_plugin import TOY
from tests.ui.user import enter


class Params(sdk.Params):
    kind: Literal["plain", "fancy"] = sdk.param("plain", "Kind", "Which one.")
    frills: int = sdk.param(2, "Frills", "How many.", ge=0, when={"kind": ["fancy"]})
    size: int = sdk.param(4, "Size", "Of drawn rows.", without=["rows"])
    scale: bool | None = sdk.param(None, "Scale", "The rows.", given="rows")
    lam: float | None = sdk.param(None, "Lambda", "The penalty.", gt=0, live=True)
    lams: tuple[float, ...] = sdk.param((1.0, 2.5), "Lambdas", "Several.", advanced=True)


@pytest.fixture
def form(qtbot):
    form = ModelForm(replace(TOY, params=Params))
    qtbot.addWidget(form)
    form.show()
    return form


def test_an_untouched_form_orders_the_defaults(form):
    assert form.order() == Order("toy")


def test_fields_show_only_while_they_apply_and_hidden_ones_are_not_sent(form):
    assert [name for name in form.editors if not form.rows[name].shown] == ["frills", "scale"]
    enter(form.editors["kind"], "fancy")
    enter(form.editors["frills"], "7")
    enter(form.editors["size"], "nonsense")
    form.set_sources({"rows": sdk.Dataset("rows", np.ones((2, 2)))})
    enter(form.editors["scale"], "off")
    assert form.order().params == {"kind": "fancy", "frills": 7, "scale": False}
    enter(form.editors["kind"], "plain")
    assert form.order().params == {"scale": False}


def test_a_field_that_depends_on_a_varied_one_stays(form):
    enter(form.sweep.axes[0].choice, "Kind")
    assert form.order().vary == {"kind": ["plain", "fancy"]}
    assert form.rows["frills"].shown and not form.editors["kind"].isEnabled()


def test_an_order_comes_back_from_the_form_unchanged(form):
    params = {"kind": "fancy", "lam": 0.1 + 0.2, "lams": [1e-9, 3.0], "seed": 2**62}
    order = Order("toy", {}, params, {"frills": [1, 5], "size": [3]}, repeats=4, keep_arrays=True)
    form.load(order)
    assert form.order() == order
    form.load(Order("toy"))
    assert form.order() == Order("toy")


def test_a_slider_covers_two_decades_to_each_side(form, qtbot):
    form.load(Order("toy", params={"lam": 0.5}))
    slider = form.editors["lam"].slider
    with qtbot.waitSignal(form.dragged):
        slider.setValue(slider.maximum())
    assert form.order().params == {"lam": 50}


def test_every_control_has_an_accessible_name_and_help(form):
    for row in form.rows.values():
        assert (row.editor.focusProxy() or row.editor).accessibleName() and row.editor.toolTip()
    assert all(each.accessibleName() for each in form.findChildren(QSlider))
    assert form.editors["lam"].findChild(QLineEdit).placeholderText() == "automatic"


@pytest.mark.parametrize("model", registry().models.values(), ids=lambda model: model.name)
def test_every_preset_passes_through_the_form_unchanged(model, qtbot):
    form = ModelForm(model)
    qtbot.addWidget(form)
    for preset in (model.example, *model.presets):
        order = Order.of_preset(model.name, preset)
        sources = {**order.sources, **dict.fromkeys(preset.asks, "own.npy")}
        form.load(replace(order, sources=sources))
        sent = form.order()
        assert (sent.sources, sent.points) == (sources, order.points), preset.title
        assert sent.vary == {name: parse_values(model, name, values) for name, values in preset.vary.items()}
        fixed = {name: value for name, value in preset.params.items() if name not in preset.vary}
        assert parse_params(model, sent.params) == parse_params(model, fixed), preset.title
        assert sent.preset is preset, preset.title
