"""What is loaded behind the window once it is on the screen."""

import importlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from shrinklab.ui.background import in_background, one_at_a_time
from shrinklab.ui.form.fields import fields_of
from shrinklab.ui.window import MainWindow
from shrinklab.workspace.plugins import Registry, registry

_SOON_NEEDED = ("shrinklab.ui.results.view", "shrinklab.ui.importing", "shrinklab.ui.exporting")


def start(window: MainWindow, files: Sequence[str] = (), ready: Callable[[], object] = lambda: None) -> None:
    """Plugins first, since the welcome waits for them; then plots, devices and kernels."""
    bench = window.bench

    def plugins_loaded(found: Registry) -> None:
        bench.set_registry(found)
        for plugin in found.plugins:
            if plugin.error:
                bench.log(f"The plugin {plugin.name} failed to load: {plugin.error}", error=True)
        in_background(
            window, lambda: [importlib.import_module(name) for name in _SOON_NEEDED], modules_loaded
        )

    def modules_loaded(_: object) -> None:
        window.sessions.offer_recovery()
        window.data.open([Path(name).absolute() for name in files])
        one_at_a_time(window, _widgets(window))
        ready()

    def warm_up() -> None:
        chosen = window.panel.models.value()
        bench.queue.warm_up(
            sorted(bench.registry.models.values(), key=lambda m: m.name != chosen), bench.device
        )

    window.devices.ready.connect(warm_up)
    in_background(window, _load_plugins, plugins_loaded)


def _widgets(window: MainWindow) -> Iterator[object]:
    """Builds what the first clicks will show, in pieces that are each too short to be felt."""
    yield window.stage.view
    for name in window.bench.registry.models:
        if name in window.bench.registry.models:
            yield (form := window.panel.form_of(name))
            form.ensurePolished()
            yield form
    # Last, because the driver's imports would compete with all this for the interpreter.
    window.devices.survey()


def _load_plugins() -> Registry:
    found = registry()
    for model in found.models.values():
        fields_of(model)  # Cached here, so that showing a form is quick.
    return found
