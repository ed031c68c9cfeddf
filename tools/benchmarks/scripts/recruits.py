"""A plugin that keeps replacing red's recruits."""

import defilade as dl


@dl.system("terrain")
def replace_recruits(battle: dl.Battle) -> None:
    if battle.tick % 5:
        return
    for unit in [unit for unit in battle.units if unit.type_name == "recruit"]:
        battle.remove(unit)
    for number in range(50):
        battle.spawn("recruit", team="red", at=(18 + number % 5, 11 + number // 5), behaviour="assault")
