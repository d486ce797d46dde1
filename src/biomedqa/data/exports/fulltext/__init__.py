"""Whole papers: JATS XML and PDF."""
