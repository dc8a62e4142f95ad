"""A printed remedy, carried out. Only its words and the layer that it names are read."""

from dataclasses import replace

from tutorials.recipes import Recipe


def applied(recipe: Recipe, remedy: str, layer: str | None) -> Recipe:
    """With the change that the remedy asks for first. One for the wrong layer changes nothing."""
    scaled = {"scaling": "standard"} if recipe.scaling == "none" else {}
    tamed = {"rate": min(recipe.rate, 0.01), "gaps": False}
    changes = {
        "so that the output is linear": {"head": None} if layer == "head" else {},
        "a layer that takes numbers": {"front": None} if layer == "front" else {},
        "Remove that normalisation": {"front": None} if layer == "front" else {},
        "Remove it": {"front": None} if layer == "front" else {},
        "Remove the activation": {"head": None} if layer == "head" else {},
        "Remove that Dropout": {"head_dropout": 0},
        "leaky_relu": {"hidden": "leaky_relu"} if layer == "hidden" else {},
        "regularizer": {"penalty": 0} if layer == "head" else {},
        "Scale the inputs and the targets": scaled,
        "Train again with a lower learning rate": tamed | scaled,
        "Train for longer": {"steps": 2 * recipe.steps, "rate": max(recipe.rate, 0.01)},
        "targets start": {"shift": 0},
        "the sign of the targets": {"sign": 1},
        "Apply the inverse": {"inverse": True},
        "hidden layers an activation": {"body": "mlp"} if recipe.body == "linear" else {},
    }
    asked = sorted((words for words in changes if words in remedy), key=remedy.index)
    return replace(recipe, **changes[asked[0]]) if asked else recipe
