"""Packaged resources and the scripts that build them."""
