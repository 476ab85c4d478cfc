"""The two papers' networks: tables in, estimates out."""

import lazy_loader

# Names load on first use, so that predicting from a saved model never imports scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
