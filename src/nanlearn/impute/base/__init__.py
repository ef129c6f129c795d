"""What imputers inherit and share."""

from nanlearn.impute.base.imputer import Imputer
from nanlearn.impute.base.numeric import NumericImputer

__all__ = ["Imputer", "NumericImputer"]
