"""`defilade view` and `defilade render`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from defilade.errors import DefiladeError
from defilade_tools.cli.options import SeedOption, SetOption, open_scenario
from defilade_tools.cli.outputs import check_outputs
from defilade_tools.terminal import announce_compiling, progress, say

if TYPE_CHECKING:
    from defilade.replay import Replay
    from defilade_tools.viewer.live import Live

BattleArgument = Annotated[
    str, typer.Argument(metavar="SCENARIO|REPLAY", help="A bundled name, a TOML file, or a replay.")
]
SizeOption = Annotated[str, typer.Option(metavar="WxH", help="In pixels.")]
LayerOption = Annotated[
    str,
    typer.Option(metavar="NAME", help="Such as threat, exposure or none. auto is friendly until a threat is known."),
]
TeamOption = Annotated[str | None, typer.Option(metavar="NAME", help="Whose layer and belief. By default the first.")]
BeliefOption = Annotated[bool, typer.Option("--belief", help="Show what the team knows, under fog, not the truth.")]
UnitOption = Annotated[str | None, typer.Option(metavar="NAME", help="Inspect a unit, such as blue-3.")]
_FRAME_RATES = {".png": 1, ".gif": 20, ".mp4": 30}


def _pair(text: str, pattern: str, advice: str) -> tuple[Any, Any]:
    match = re.fullmatch(pattern.replace("N", r"(\d{1,12})"), text.strip().lower())
    if match is None:
        raise DefiladeError(f"{advice}, not {text!r}")
    first, second = (None if number is None else int(number) for number in match.groups())
    return first, second


def _size(text: str) -> tuple[int, int]:
    from defilade_tools.viewer.offscreen import check_size

    return check_size(_pair(text, "N[x×]N", "write --size as WIDTHxHEIGHT, such as 1280x800"))


def _recording(battle: str, **live_options: object) -> "Replay | None":
    """The replay that the argument names, or None if it names a scenario."""
    from defilade.replay import is_replay, load_replay

    if not is_replay(battle):
        return None
    if given := [f"--{name}" for name, value in live_options.items() if value]:
        raise DefiladeError(f"{battle} is a replay, and {given[0]} needs a scenario")
    announce_compiling()
    return load_replay(battle)


def view_command(
    battle: BattleArgument,
    seed: SeedOption = 0,
    settings: SetOption = None,
    tick: Annotated[int | None, typer.Option(min=0, help="Begin paused at this tick.")] = None,
    size: SizeOption = "1280x800",
    layer: LayerOption = "auto",
    team: TeamOption = None,
    belief: BeliefOption = False,
    unit: UnitOption = None,
    record: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a replay when the window closes.")] = None,
) -> None:
    """Watch a battle in a window, or take command of its units. H lists the keys."""
    from defilade.replay.recorder import require_replay_or_nothing
    from defilade_tools.viewer.context import open_window
    from defilade_tools.viewer.player import Player

    if record is not None:
        check_outputs({"--record": record})
        require_replay_or_nothing(record)
    window = open_window(_size(size), needs_display=True)
    from defilade_tools.viewer.window import Viewer

    replay = _recording(battle, seed=seed, set=settings, record=record)
    player = Player(replay or (lambda: open_scenario(battle, settings)), seed)
    if player.live is not None:
        check_outputs({"--record": record}, player.live.sim.scenario.files)
        if tick is not None and unit is not None and unit not in player.view.replay.unit_names:
            player.live.run_to(tick)  # it may have arrived by then
    if tick is not None:
        player.step(tick - player.view.tick)
    player.view.choose(layer, team, belief, unit)
    Viewer(window, player).run()
    if record is not None and player.live is not None:
        player.live.recorder.save(record)


def _fight(live: "Live", last_tick: int | None) -> None:
    most = live.sim.scenario.spec.max_ticks
    goal = most if last_tick is None else min(last_tick, most)
    with progress(live.sim.scenario.name, goal) as show_progress:
        while live.can_go_on and live.sim.tick < goal:
            live.run_to(goal, seconds=0.1)
            live.take_timings()  # or they would pile up
            show_progress(live.sim.tick)
    if live.error:
        raise DefiladeError(live.error)


def _thick_of_it(replay: "Replay") -> int:
    deaths = [mark.tick for mark in replay.marks if mark.kind == "death"]
    return deaths[len(deaths) // 3] if deaths else (replay.first_tick + replay.last_tick) // 2


def render_command(
    battle: BattleArgument,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .png, .gif or .mp4.")],
    tick: Annotated[
        int | None, typer.Option(min=0, help="A PNG's tick, by default in the thick of the fight; or a film's first.")
    ] = None,
    ticks: Annotated[str | None, typer.Option(metavar="FIRST:LAST", help="Of a film. Either can be left out.")] = None,
    seed: SeedOption = 0,
    settings: SetOption = None,
    size: SizeOption = "1280x800",
    layer: LayerOption = "auto",
    team: TeamOption = None,
    belief: BeliefOption = False,
    unit: UnitOption = None,
    panels: Annotated[str, typer.Option(metavar="all|bars|none", help="What to draw round the map.")] = "all",
    cones: Annotated[bool, typer.Option(help="Draw cones of vision.")] = True,
    zoom: Annotated[float, typer.Option(help="1 shows the whole map.")] = 1,
    centre: Annotated[str | None, typer.Option(metavar="X,Y", help="The cell to zoom in on.")] = None,
    speed: Annotated[float, typer.Option(help="Of a film, in ticks a second.")] = 20,
    fps: Annotated[int | None, typer.Option(min=1, max=120, help="By default 20 for a GIF and 30 for an MP4.")] = None,
) -> None:
    """Draw a battle as a picture or a film. It needs no display."""
    from PIL import Image

    from defilade.output import replacing
    from defilade_tools.viewer import film, offscreen
    from defilade_tools.viewer.live import Live
    from defilade_tools.viewer.view import View

    kind, pixels = out.suffix.lower(), _size(size)
    if kind not in _FRAME_RATES:
        raise DefiladeError(f"{out}: the name must end in .png, .gif or .mp4")
    if ticks is not None and (kind == ".png" or tick is not None):
        raise DefiladeError("give --tick for a PNG, and either --tick or --ticks for a film")
    if not 0.1 <= speed <= 1e6:
        raise DefiladeError(f"--speed must be from 0.1 to 1,000,000 ticks a second, not {speed}")
    if kind == ".gif" and (fps or 0) > 50:
        raise DefiladeError(f"a GIF can show 50 frames a second at most, not {fps}")
    first, last = tick, tick if kind == ".png" else None
    if ticks is not None:
        first, last = _pair(ticks, "N?:N?", "write --ticks as FIRST:LAST, such as 100:250")
        if first is not None and last is not None and last < first:
            raise DefiladeError(f"--ticks {ticks} ends before it begins")
    if kind == ".mp4":
        film.require_ffmpeg()
    middle = None if centre is None else _pair(centre, "N, ?N", "write --centre as X,Y, such as 30,20")

    replay, live = _recording(battle, seed=seed, set=settings), None
    if replay is None:
        live = Live(open_scenario(battle, settings), seed)
        replay = live.replay
    view = live.view() if live and kind == ".png" else View(replay, replay.first_tick)
    view.choose(layer, team, belief, None)  # now, to learn of a mistake before the battle
    view.frame_up(panels, zoom, middle)
    view.cones = cones
    offscreen.start_drawing()
    with replacing(out, unless=live.sim.scenario.files if live else [Path(battle)]) as scratch:
        if live is not None:
            _fight(live, last)
        view.is_live = False
        if first is None:
            is_own = layer in view.own_layers
            first = replay.first_tick if kind != ".png" else replay.last_tick if is_own else _thick_of_it(replay)
        view.tick = replay.frame(first).tick
        view.choose(layer, team, belief, unit)  # the unit may have arrived since the start
        if kind == ".png":
            Image.fromarray(offscreen.photograph(view, pixels)).save(scratch, "PNG")
        else:
            last = replay.last_tick if last is None else max(min(last, replay.last_tick), first)
            reel = film.Film(view, last, pixels, speed, fps or _FRAME_RATES[kind])
            with progress(out.name, len(reel)) as show_progress:
                (film.write_gif if kind == ".gif" else film.write_mp4)(scratch, reel, show_progress)
    say(f"Wrote {out}: " + (f"tick {first}" if kind == ".png" else f"ticks {first} to {last}"))
