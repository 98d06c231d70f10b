"""The hooks. A plugin is a module named by an entry point in the group `shrinklab.plugins`."""

from collections.abc import Sequence
from typing import Any

import pluggy

from shrinklab.sdk.model import Model
from shrinklab.sdk.readers import Reader

ENTRY_POINT_GROUP = "shrinklab.plugins"

hookspec = pluggy.HookspecMarker("shrinklab")
hookimpl = pluggy.HookimplMarker("shrinklab")


@hookspec
def shrinklab_models() -> Sequence[Model[Any]]:  # type: ignore[empty-body]
    """The models that this plugin adds."""


@hookspec
def shrinklab_readers() -> Sequence[Reader]:  # type: ignore[empty-body]
    """The file readers that this plugin adds."""
