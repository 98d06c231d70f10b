"""The model `dictionary-lista`: one dictionary, learned through unrolled ISTA."""

from shrinklab import sdk
from shrinklab.models.common.lista.declarations import ListaParams, lista_model
from shrinklab.models.dictionary_lista.presets import EXAMPLE, PRESETS

MODEL = lista_model(
    "dictionary-lista",
    "Dictionary LISTA",
    "Learn an orthogonal dictionary through unrolled ISTA, and see how well it generalises.",
    ListaParams,
    EXAMPLE,
    PRESETS,
)


@sdk.hookimpl
def shrinklab_models() -> list[sdk.Model[ListaParams]]:
    return [MODEL]
