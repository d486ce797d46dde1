"""Recipes and the Trainer set-up."""
