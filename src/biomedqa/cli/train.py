"""Arguments of `biomedqa train`."""

import argparse
import json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--recipe", required=True, metavar="NAME|FILE", help="a shipped recipe, or a YAML file")
    parser.add_argument("--show", action="store_true", help="print every setting and stop")
    parser.epilog = "Any setting can follow as a flag: --train FILE... --dev FILE... --output DIR --epochs 2"
    parser.set_defaults(flags=[])


def run(args: argparse.Namespace) -> int:
    from ..training.recipe import load_recipe, parse_flags

    recipe = load_recipe(args.recipe, **parse_flags(args.flags))
    if args.show:
        stages = [stage for part in (*recipe.member_recipes, recipe) for stage in part.stages]
        print(json.dumps([stage.settings() for stage in stages], indent=1))
        return 0

    from ..training.run import train

    train(recipe)
    return 0
