"""The recipes, by name."""

from tabwright.search.recipes import auto, classic, networks
from tabwright.search.recipes.recipe import Recipe

RECIPES: dict[str, Recipe] = {"auto": auto.RECIPE, "classic": classic.RECIPE, "networks": networks.RECIPE}
