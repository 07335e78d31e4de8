"""The background of a surveillance video: `python examples/video.py video.npz [picture.png]`.

The file holds grey `frames`, as (frames, height, width). Each frame is a row, and the people are outlying cells.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from sklearn.decomposition import PCA

from netcartography import RobustPCA

COMPONENTS = 3  # for changes of light; the automatic rank is far higher here, and slower


def main(video: str, picture: str = "video.png") -> None:
    frames = np.load(video)["frames"]
    pixels = frames.reshape(len(frames), -1).astype(np.float32)

    model = RobustPCA(COMPONENTS, outliers="cells", standardize=False).fit(pixels)
    background, people = model.inverse_transform(model.transform(pixels)), model.outlier_matrix(pixels)
    plain = PCA(COMPONENTS, random_state=0).fit(pixels)
    print(f"{np.mean(people != 0):.1%} of the pixels are foreground")

    views = {
        "frame": pixels,
        "PCA": plain.inverse_transform(plain.transform(pixels)),
        "robust PCA": background,
        "outliers": np.where(people != 0, pixels, 255),
    }
    shown = np.linspace(0, len(frames) - 1, 5).astype(int)[1:-1]
    figure, grid = plt.subplots(len(shown), len(views), figsize=(10, 5.9), layout="constrained")
    for column, (title, view) in zip(grid.T, views.items(), strict=True):
        column[0].set_title(title)
        for axes, frame in zip(column, shown, strict=True):
            axes.imshow(view[frame].reshape(frames.shape[1:]), cmap="gray", vmin=0, vmax=255)
            axes.set(xticks=[], yticks=[])
    figure.savefig(picture, dpi=80)


if __name__ == "__main__":
    main(*sys.argv[1:])
