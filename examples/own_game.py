"""A game that owns its units and its loop asks Tactics where they should go. Here four guards surround a thief."""

import defilade as dl

SURROUND = dl.Query(
    dl.ring(dl.TARGET, 4, 6),
    dl.line_of_fire().required(),
    dl.spacing(8),  # from the cells that friends have claimed
    -0.02 * dl.travel_cost(),
)

terrain = dl.generate_map("scatter", 40, 25, seed=4, density=0.08)
tactics = dl.Tactics(terrain, heat_weight=1)
guards, thief = {"ann": (1, 10), "bob": (1, 12), "cy": (2, 11), "di": (2, 13)}, (20, 12)
tracks = {name: [cell] for name, cell in guards.items()}

for turn in range(45):
    if turn < 8:
        thief = (thief[0] + 1, thief[1])
    tactics.update(friends=guards, enemies={"thief": thief})
    for name in guards:
        cell = tactics.take(SURROUND, name)
        if cell is not None and cell != guards[name]:
            guards[name] = tuple(tactics.path(name, cell).cells[1].tolist())  # the game moves them, a cell a turn
            tracks[name].append(guards[name])

print(f"The thief is at {thief}, and the guards are at {list(guards.values())}.")
ax = dl.plot(terrain, paths=list(tracks.values()), units={"blue": list(guards.values()), "red": [thief]})
ax.figure.savefig("own_game.png", dpi=70)
