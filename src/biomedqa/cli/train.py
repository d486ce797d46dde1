"""`biomedqa train`."""

import argparse
import json

from ..training.recipe import load_recipe
from ..training.run import train


def run(args: argparse.Namespace) -> int:
    recipe = load_recipe(args.recipe, **args.settings)
    if args.show:
        stages = [stage for part in (*recipe.member_recipes, recipe) for stage in part.stages]
        print(json.dumps([stage.settings() for stage in stages], indent=1))
        return 0

    train(recipe)
    return 0
