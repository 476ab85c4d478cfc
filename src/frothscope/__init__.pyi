from .core import FrothscopeError as FrothscopeError
from .core import Recipe as Recipe
from .core import View as View
