"""Loading plugins one by one, so that a broken one costs nothing but itself."""

import json
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import pluggy

from shrinklab.sdk import InputError, Model, Reader, hooks
from shrinklab.workspace.files import atomic_write, home

_lock = threading.RLock()


@dataclass(frozen=True)
class Plugin:
    name: str
    package: str
    version: str
    module: str
    enabled: bool = True
    error: str | None = None
    models: tuple[Model[Any], ...] = ()
    readers: tuple[Reader, ...] = ()


@dataclass(frozen=True)
class Registry:
    plugins: tuple[Plugin, ...]

    @property
    def models(self) -> Mapping[str, Model[Any]]:
        return {model.name: model for plugin in self.plugins for model in plugin.models}

    @property
    def readers(self) -> tuple[Reader, ...]:
        return tuple(reader for plugin in self.plugins for reader in plugin.readers)

    def provider(self, name: str) -> Plugin:
        """The plugin that has the model `name`."""
        for plugin in self.plugins:
            if any(model.name == name for model in plugin.models):
                return plugin
        for plugin in self.plugins:
            if plugin.name == name and plugin.error:
                raise InputError(f"The plugin '{name}' failed to load: {plugin.error}")
            if plugin.name == name and not plugin.enabled:
                raise InputError(f"The plugin '{name}' is switched off. Switch it on in the list of plugins.")
        raise InputError(f"No installed plugin has a model '{name}'. There are: {', '.join(self.models)}.")

    def model(self, name: str) -> Model[Any]:
        return next(model for model in self.provider(name).models if model.name == name)


def registry() -> Registry:
    """The installed plugins, loaded on first use."""
    with _lock:
        return _load_all()


def set_enabled(name: str, enabled: bool) -> Registry:
    """Switch a plugin on or off, for this launch and later ones."""
    with _lock:
        names = _switched_off() - {name} if enabled else _switched_off() | {name}
        home().mkdir(parents=True, exist_ok=True)
        with atomic_write(home() / "plugins-off.json") as draft:
            draft.write_text(json.dumps(sorted(names)))
        return reload()


def reload() -> Registry:
    """Look for plugins again."""
    with _lock:
        _load_all.cache_clear()
        return _load_all()


def _switched_off() -> set[str]:
    try:
        return set(json.loads((home() / "plugins-off.json").read_text()))
    except (OSError, ValueError, TypeError):
        return set()


@cache
def _load_all() -> Registry:
    off = _switched_off()
    points = entry_points(group=hooks.ENTRY_POINT_GROUP)
    plugins: list[Plugin] = []
    # The application's own plugins come first, so that no other can take their models' names.
    for point in sorted(points, key=lambda point: point.dist is None or point.dist.name != "shrinklab"):
        plugins.append(_load(point, point.name not in off, set(Registry(tuple(plugins)).models)))
    return Registry(tuple(plugins))


def _load(point: EntryPoint, enabled: bool, taken: set[str]) -> Plugin:
    package, version = (point.dist.name, point.dist.version) if point.dist else ("", "")
    identity = (point.name, package, version, point.value)
    if not enabled:
        return Plugin(*identity, enabled=False)
    try:
        manager = pluggy.PluginManager("shrinklab")
        manager.add_hookspecs(hooks)
        manager.register(point.load(), point.name)
        manager.check_pending()
        models = tuple(model for result in manager.hook.shrinklab_models() for model in result)
        readers = tuple(reader for result in manager.hook.shrinklab_readers() for reader in result)
        if not all(isinstance(each, Model) for each in models):
            raise TypeError("shrinklab_models must return a list of sdk.Model")
        if not all(isinstance(each, Reader) for each in readers):
            raise TypeError("shrinklab_readers must return a list of sdk.Reader")
        if not models and not readers:
            raise ValueError("it declares no model and no reader; is a hook's @hookimpl missing?")
        if clashes := taken & {model.name for model in models}:
            raise ValueError(f"another plugin already has a model named '{min(clashes)}'")
    except (Exception, SystemExit) as error:
        return Plugin(*identity, error=f"{type(error).__name__}: {error}")
    return Plugin(*identity, models=models, readers=readers)
