"""robpy's ROBPCA (Hubert, Rousseeuw and Vanden Branden), made to run on this scikit-learn."""

from robpy.covariance import FastMCD
from robpy.pca import ROBPCA
from sklearn.utils.validation import validate_data

# robpy calls a method that scikit-learn has since made a function.
FastMCD._validate_data = validate_data


def robpca(data, rank=None):
    return ROBPCA(n_components=rank, random_seed=0).fit(data)
