"""The steps of k-means, on rows with holes."""

import numpy as np

from nanlearn.table.arrays import Floats, Ints


def nearest_centres(rows: Floats, centres: Floats) -> Ints:
    """The centre closest to each row, in the columns that the row observes."""
    seen = rows == rows
    return (seen @ (centres**2).T - 2 * np.where(seen, rows, 0.0) @ centres.T).argmin(axis=1)


def cluster_means(rows: Floats, labels: Ints) -> Floats:
    """The mean row of each cluster that has rows."""
    return np.array([rows[labels == label].mean(axis=0) for label in np.unique(labels)])
