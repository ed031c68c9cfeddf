"""Sphinx's settings. Its source folder is the repository's, so that links which work there work on the site too."""

from pygments.lexers.special import TextLexer

project = "Defilade"
root_doc = "docs/site/contents"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**", "examples/README.md"]
extensions = ["myst_parser", "sphinx.ext.autodoc"]
html_theme = "furo"
myst_heading_anchors = 3
default_role = "code"  # docstrings put names in single backticks
autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_preserve_defaults = True


def _is_internal(app, what, name, member, skip, options):
    return skip or (member.__doc__ or "").startswith("Internal")


def setup(app):
    app.add_lexer("csv", TextLexer)
    app.connect("autodoc-skip-member", _is_internal)
