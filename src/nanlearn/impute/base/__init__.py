"""What imputers inherit and share."""

from nanlearn.impute.base.imputer import Imputer, NumericImputer

__all__ = ["Imputer", "NumericImputer"]
