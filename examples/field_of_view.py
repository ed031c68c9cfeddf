"""Compare what can be seen from a hilltop and from a valley. The ground that is hidden is dead ground."""

import numpy as np

import defilade as dl

terrain = dl.generate_map("hills", 48, 30, seed=3, density=0)
sight = dl.Sight(terrain, eye=0.2)  # heights are in cell widths

hilltop = np.unravel_index(terrain.heights.argmax(), terrain.shape)[::-1]
valley = np.unravel_index(terrain.heights.argmin(), terrain.shape)[::-1]
for name, place in {"hilltop": hilltop, "valley": valley}.items():
    print(f"The {name} sees {sight.field_of_view(place).mean():.0%} of the map.")

ax = dl.plot(terrain, layer=sight.field_of_view(hilltop), units={"blue": [hilltop]})
ax.set_title("Yellow ground is seen from the hilltop")
ax.figure.savefig("field_of_view.png", dpi=70)
