"""The state hash."""

import hashlib

import msgspec

from defilade.battle.core import BattleCore
from defilade.battle.entities import own_components
from defilade.ecs.component_tables import extras_of, is_tied
from defilade.ecs.plain import component_data, outline
from defilade.ecs.world import Components
from defilade.systems.checksum import route_checksum


def engine_digest(battle: BattleCore) -> bytes:
    """Of all but users' objects."""
    state, roster, registered = battle.state, battle.roster, battle.roster.registry.registered
    hasher = hashlib.sha256(
        repr((route_checksum(state), registered.signals, registered.squad_names, battle.reason)).encode()
    )
    hasher.update(roster.registry.digest())
    for part in state.hashed_bytes():
        hasher.update(part)
    return hasher.digest()


def digests(battle: BattleCore) -> dict[str, bytes]:
    """One for each part of the battle that is not empty, by what an error should call it."""
    roster = battle.roster
    parts: dict[str, object] = {
        "blackboards": [(owner, dict(board)) for owner, board in sorted(roster.boards.items()) if board],
        "commanders": sorted(battle.commanders.due.items()),
        "random generators": [
            (owner, generator)
            for owner, generator in sorted(roster.randoms.items())
            if generator.getstate() != type(generator)(roster.random_seed(owner)).getstate()
        ],
        "signals": [
            *roster.outbox,
            *((key, sorted(inbox)) for key, inbox in sorted(roster.registry.inboxes.items()) if inbox),
            *((key, data) for key, data in sorted(roster.messages.items()) if data),
        ],
        "scripts' variables": [
            (key, script.name, script.params, script.variables())
            for key, script in sorted(battle.scheduler.scripts.items())
        ],
        "scripts' globals": battle.globals.changed(),
        "plugins' systems": [plugin.instance for plugin in battle.plugins if plugin.instance is not None],
    }
    if battle.has_world:
        parts["components"] = [
            *filter(
                None, (_components_data(battle, entity, own) for entity, own in own_components(battle.world).items())
            ),
            *battle.world.doomed,
        ]
    return {name: hashlib.sha256(outline(part)).digest() for name, part in parts.items() if part} | {
        "units, terrain and threats": engine_digest(battle)
    }


def _components_data(battle: BattleCore, entity: int, components: Components) -> bytes:
    """Empty if the state has it all."""
    owner = battle.owner_of(entity)
    each = [
        msgspec.msgpack.encode((kind.__name__, component_data(one, owner, True)))
        for kind, one in components.items()
        if not is_tied(one) or extras_of(one)
    ]
    return msgspec.msgpack.encode((entity, sorted(each))) if each or not components else b""


def state_hash(battle: BattleCore) -> str:
    return hashlib.sha256(b"".join(name.encode() + each for name, each in digests(battle).items())).hexdigest()[:32]
