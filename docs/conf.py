"""The manual as a site that works offline: sphinx-build -W docs build/manual"""

import sys
from importlib.metadata import version as installed_version
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "_ext"))

project = "frothscope"
release = installed_version("frothscope")
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "references"]
myst_heading_anchors = 4
default_role = "code"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
# Members that scikit-learn and pydantic add.
autodoc_default_options = {
    "exclude-members": "set_fit_request, set_predict_request, set_score_request, model_config"
}
napoleon_use_ivar = True
html_theme = "furo"
html_title = "frothscope"
html_show_copyright = html_copy_source = False
html_static_path, html_css_files = ["_static"], ["manual.css"]
html_show_search_summary = False  # a page that is opened from disk may not fetch another
