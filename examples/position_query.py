"""Say what makes a good cell, let a query choose one, and ask it why."""

import numpy as np

import defilade as dl

SNIPING_SPOT = dl.Query(
    dl.reachable(14),  # the candidates
    dl.line_of_fire(dl.TARGET).required(),  # a filter
    3 * dl.cover_from(dl.TARGET),  # and three scores
    2 * dl.range_to(dl.TARGET),
    -0.1 * dl.walk_cost(),
    name="sniping spot",
)

terrain = dl.Terrain(np.ones((17, 28)))
terrain.set((11, 5, 1, 7), "wall")
terrain.set((13, 2, 1, 2), "cover")
terrain.set((15, 12, 1, 2), "cover")
ann, orc = (6, 8), (19, 7)

tactics = dl.Tactics(terrain)
tactics.update(friends={"ann": ann}, enemies={"orc": orc})
explanation = tactics.explain(SNIPING_SPOT, "ann")
print(explanation)

scores = np.full(terrain.shape, np.nan)
for candidate in explanation.candidates:
    if candidate.score is not None:
        scores[candidate.point[::-1]] = candidate.score
path = tactics.path("ann", explanation.chosen)
ax = dl.plot(terrain, layer=scores, norm="linear", cmap="viridis", paths=path, units={"blue": [ann], "red": [orc]})
ax.figure.savefig("position_query.png", dpi=70)
