import pytest

from shrinklab import api
from shrinklab.workspace import plugins

HOOK = "from shrinklab import sdk\n@sdk.hookimpl\ndef {}():\n    {}\n"
BROKEN = {
    "crashing": ("import nowhere_to_be_found", "nowhere_to_be_found"),
    "exiting": ("raise SystemExit(3)", "SystemExit"),
    "misspelt": (HOOK.format("shrinklab_model", "return []"), "shrinklab_model"),
    "raising": (HOOK.format("shrinklab_models", "raise KeyError('oops')"), "oops"),
    "wrong": (HOOK.format("shrinklab_models", "return ['x']"), "sdk.Model"),
    "usurper": (
        "from shrinklab.models.ista import shrinklab_models",
        "already has a model named 'ista'",
    ),
}


def test_broken_plugins_are_reported_and_the_rest_load(install_plugins):
    found = install_plugins(**{name: source for name, (source, _) in BROKEN.items()})
    errors = {plugin.name: plugin.error for plugin in found.plugins}
    for name, (_, cause) in BROKEN.items():
        assert cause in errors.pop(name)
    assert not any(errors.values())
    assert found.provider("ista").package == "shrinklab"
    with pytest.raises(api.InputError, match=r"failed to load.*nowhere_to_be_found"):
        api.run("crashing")


def test_a_plugin_can_be_switched_off_and_on(toy):
    plugins.set_enabled("toy", False)
    try:
        with pytest.raises(api.InputError, match="switched off"):
            api.run("toy")
    finally:
        plugins.set_enabled("toy", True)
    assert api.run("toy").versions["strangers"] == "1.2"
