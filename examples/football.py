"""Conferences of college football: `python examples/football.py games.csv teams.csv [picture.png]`.

The games of the 2000 season (Girvan and Newman) are rows of `source,target`, and the teams rows of `team,conference`.
There were eleven conferences; the file's twelfth group is the independent teams.
"""

import sys

import matplotlib.pyplot as plt
import networkx as nx
import pandas as pd
from sklearn.cluster import SpectralClustering
from sklearn.metrics import adjusted_rand_score

from netcartography.estimators.robust_clustering import RobustSpectralClustering

CONFERENCES = 11


def main(games: str, teams: str, picture: str = "football.png") -> None:
    conference = pd.read_csv(teams, index_col="team")["conference"]
    graph = nx.from_pandas_edgelist(pd.read_csv(games))
    adjacency = nx.to_numpy_array(graph, list(conference.index))

    model = RobustSpectralClustering(CONFERENCES, affinity="precomputed").fit(adjacency)
    aside, kept = conference.index[model.outlier_mask_], ~model.outlier_mask_
    plain = SpectralClustering(CONFERENCES, affinity="precomputed", random_state=0).fit_predict(adjacency)
    print(f"set aside: {', '.join(aside)}")
    for name, labels in ("robust", model.nearest_labels_), ("plain", plain):
        every, others = adjusted_rand_score(conference, labels), adjusted_rand_score(conference[kept], labels[kept])
        print(f"{name}: adjusted Rand index {every:.3f} on all teams, {others:.3f} without those set aside")

    found = dict(zip(conference.index, model.labels_, strict=True))
    nx.set_edge_attributes(graph, {(a, b): 1 if found[a] == found[b] >= 0 else 0.12 for a, b in graph.edges}, "weight")
    places = nx.spring_layout(graph, seed=1, iterations=300)
    figure, axes = plt.subplots(figsize=(9, 6), layout="constrained")
    colours = plt.get_cmap("Set3")(model.labels_[kept])
    nx.draw_networkx_edges(graph, places, alpha=0.1)
    nx.draw_networkx_nodes(graph, places, conference.index[kept], 70, colours, edgecolors="grey")
    nx.draw_networkx_nodes(graph, places, aside, 90, "tab:red", "X")
    for team in aside:
        axes.annotate(team, places[team], (7, -3), textcoords="offset points", fontsize=8)
    axes.set_title("Communities found from the games alone, and the teams set aside")
    axes.set_axis_off()
    figure.savefig(picture, dpi=90)


if __name__ == "__main__":
    main(*sys.argv[1:])
