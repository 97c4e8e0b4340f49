"""Self-contained HTML pages: one file, with no scripts and nothing to fetch."""

import base64
import io
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def render_page(template: str, **context: Any) -> str:
    """Fill a template, named by its path inside `tyler_properties`. Every value is escaped.

    A template extends "pages/base.html" and fills the blocks `title` and `content`.
    """
    environment = Environment(
        loader=PackageLoader("tyler_properties", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(context)


def embed_figure(figure: "Figure") -> str:
    """The figure as an address for `<img src>`. The same figure gives the same bytes."""
    import matplotlib

    image = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "tyler-check"}):
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
