"""Maps from the Tiled editor: files become a `schema` document, then a `model`, which `rules` paint.

An LDtk level becomes the same model.
"""
