"""Every OpenGL call. A frame is the map, the sprites on it, and the panels."""

import ctypes
import functools
import itertools
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyglet.gl import gl
from pyglet.graphics.shader import Shader, ShaderProgram

from defilade.compiled import U8
from defilade.errors import DefiladeError
from defilade.grid.tiles import Tile
from defilade.pictures.colours import Look
from defilade_tools.viewer.board.overlay import RAMP
from defilade_tools.viewer.drawing import Drawing
from defilade_tools.viewer.palette import CLIFF, CONTOUR, PANEL, SMOKE, VOID
from defilade_tools.viewer.sprites import COLUMNS, SHAPE, UNIT_REACH, Shape, Sprites

# Each texture keeps its own unit, and has its sampler's name.
_TEXTURES = (
    "tiles", "looks", "relief", "ground", "field", "ramp", "paint", "views", "smoke", "atlas", "rows", "picture",
)  # fmt: skip
_UNITS = {name: unit for unit, name in enumerate(_TEXTURES)}
_SMOOTHED = ("field", "views", "smoke")
_FORMATS = {
    **dict.fromkeys(("tiles", "looks"), (gl.GL_RGBA8UI, gl.GL_RGBA_INTEGER, gl.GL_UNSIGNED_BYTE)),
    **dict.fromkeys(("atlas", "views", "smoke"), (gl.GL_R8, gl.GL_RED, gl.GL_UNSIGNED_BYTE)),
    **dict.fromkeys(("rows", "relief"), (gl.GL_RGBA32F, gl.GL_RGBA, gl.GL_FLOAT)),
}
_SPRITES_ACROSS = 256
_COLOURS = {"VOID": VOID, "CONTOUR": CONTOUR, "CLIFF": CLIFF, "SMOKE": SMOKE}
_DEFINES: dict[str, object] = {
    **{member.name: member.value for member in (*Shape, *Look)},
    **{name: f"vec3{colour[:3]}" for name, colour in _COLOURS.items()},
    "UNIT_REACH": UNIT_REACH,
    "SPRITES_ACROSS": _SPRITES_ACROSS,
}


def _program(vertex: str, fragment: str, prelude: str = "", **defines: str) -> ShaderProgram:
    head = "#version 330 core\n" + "".join(f"#define {name} {value}\n" for name, value in (_DEFINES | defines).items())
    folder = resources.files("defilade_tools.viewer") / "shaders"
    functions = (folder / f"{prelude}.glsl").read_text("utf-8") if prelude else ""
    program = ShaderProgram(
        Shader(head + (folder / f"{vertex}.vert").read_text("utf-8"), "vertex"),
        Shader(head + functions + (folder / f"{fragment}.frag").read_text("utf-8"), "fragment"),
    )
    program.use()
    for name, unit in _UNITS.items():
        gl.glUniform1i(gl.glGetUniformLocation(program.id, name.encode()), unit)
    return program


def _ground_program(has_own_tiles: bool, has_relief: bool) -> ShaderProgram:
    """Software GL runs every branch, so a map gets a build with only what it needs."""
    own_tiles, relief = str(has_own_tiles).lower(), str(int(has_relief))
    return _program("screen", "ground", "relief" * has_relief, OWN_TILES=own_tiles, HAS_RELIEF=relief)


def _new(generate: Any) -> int:
    name = gl.GLuint()
    generate(1, ctypes.byref(name))
    return name.value


class Gpu:
    """Make it and use it with the same context current."""

    def __init__(self) -> None:
        self._ground_program, self._program = functools.cache(_ground_program), functools.cache(_program)
        self._overlay = _program("screen", "overlay")
        self._sprites = [_program("sprite", "sprite", PLAIN=plain) for plain in ("false", "true")]
        self._textures = {name: _new(gl.glGenTextures) for name in _UNITS}
        self._targets = {name: _new(gl.glGenFramebuffers) for name in ("ground", "picture")}
        self._target_sizes: dict[str, tuple[int, int]] = {}
        self._vertices = _new(gl.glGenVertexArrays)
        self._sent: dict[str, NDArray[Any]] = {}
        self._ground_for: object = None
        self._atlas_version = -1
        gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)
        self._send("ramp", RAMP)

    def draw(self, drawing: Drawing, target: int = 0) -> None:
        (width, height), scale, typesetter = drawing.size, drawing.typesetter.scale, drawing.typesetter
        box = drawing.lens.box
        self._send("atlas", typesetter.atlas, force=typesetter.version != self._atlas_version)
        self._atlas_version = typesetter.version
        gl.glBindVertexArray(self._vertices)
        gl.glViewport(0, 0, width, height)
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, target)
        gl.glClearColor(*PANEL)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        gl.glEnable(gl.GL_SCISSOR_TEST)
        gl.glScissor(box.x * scale, height - box.bottom * scale, box.width * scale, box.height * scale)
        self._draw_map(drawing, target)
        for program in self._sprites:
            program["screen"], program["scale"] = drawing.size, scale
        self._draw_sprites(drawing.board)
        gl.glDisable(gl.GL_SCISSOR_TEST)
        self._draw_sprites(drawing.panels)
        gl.glDisable(gl.GL_BLEND)

    def picture(self, drawing: Drawing) -> U8:
        width, height = drawing.size
        self.draw(drawing, self._target("picture", drawing.size))
        pixels = np.empty((height, width, 3), np.uint8)
        gl.glPixelStorei(gl.GL_PACK_ALIGNMENT, 1)
        gl.glReadPixels(0, 0, width, height, gl.GL_RGB, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
        return pixels[::-1].copy()

    def _draw_map(self, drawing: Drawing, target: int) -> None:
        """The ground, its layer, cones and smoke. It leaves blending on."""
        lens, scale, (rows, columns) = drawing.lens, drawing.typesetter.scale, drawing.lens.patch
        corner = (lens.origin + complex(columns.start, rows.start) * lens.cell) * scale
        origin, pixels = (corner.real, drawing.size[1] - corner.imag), lens.cell * rows.step * scale
        extent, relief = drawing.ground.shape[1::-1], drawing.relief
        sent = [self._send("tiles", drawing.ground), self._send("looks", drawing.looks)]
        if any(sent) or self._ground_for != (lens, drawing.size):
            if relief is not None:
                self._send("relief", relief)
            has_own_tiles = drawing.ground[..., 0].max() >= len(Tile) or drawing.looks[1, :, 0].max() >= len(Tile)
            ground = self._ground_program(bool(has_own_tiles), relief is not None)
            self._ground_for = lens, drawing.size
            gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._target("ground", drawing.size))
            ground["origin"], ground["extent"], ground["pixels"] = origin, extent, pixels
            ground.use()
            gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3)
            gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, target)
        self._send("field", drawing.field)
        size = extent[0] * pixels, extent[1] * pixels
        self._overlay["origin"], self._overlay["size"] = origin, size
        self._overlay.use()
        gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3)
        gl.glEnable(gl.GL_BLEND)
        gl.glBlendFunc(gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA)
        if drawing.paint is not None:
            self._send("paint", drawing.paint)
            program = self._program("screen", "paint")
            program["origin"], program["size"] = origin, size
            program.use()
            gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3)
        if drawing.cones is not None:
            (cones, views), program = drawing.cones, self._program("sprite", "cone")
            self._send("views", views)
            self._send_sprites(cones)
            program["screen"], program["scale"] = drawing.size, scale
            program.use()
            gl.glDrawArrays(gl.GL_TRIANGLES, 0, 6 * len(cones))
        if drawing.smoke is not None:
            self._send("smoke", drawing.smoke)
            program = self._program("screen", "smoke")
            program["origin"], program["size"], program["time"] = origin, size, drawing.time
            program.use()
            gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3)

    def _send_sprites(self, rows: Sprites) -> None:
        table = np.empty((-(-len(rows) // _SPRITES_ACROSS) * _SPRITES_ACROSS, COLUMNS), np.float32)
        table[: len(rows)] = rows
        self._fill("rows", _SPRITES_ACROSS * COLUMNS // 4, len(table) // _SPRITES_ACROSS, table.ctypes.data)

    def _draw_sprites(self, rows: Sprites) -> None:
        if len(rows):
            self._send_sprites(rows)
            is_plain = rows[:, SHAPE] <= Shape.GLYPH.value
            changes = np.flatnonzero(is_plain[1:] != is_plain[:-1]) + 1
            for first, end in itertools.pairwise([0, *changes.tolist(), len(rows)]):
                gl.glUseProgram(self._sprites[int(is_plain[first])].id)
                gl.glDrawArrays(gl.GL_TRIANGLES, 6 * first, 6 * (end - first))

    def _send(self, name: str, image: NDArray[Any], force: bool = False) -> bool:
        is_new = force or self._sent.get(name) is not image
        if is_new:
            self._sent[name] = image
            self._fill(name, image.shape[1], image.shape[0], image.ctypes.data)
        return is_new

    def _fill(self, name: str, width: int, height: int, address: int | None) -> None:
        stored, channels, number = _FORMATS.get(name, (gl.GL_RGBA8, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE))
        gl.glActiveTexture(gl.GL_TEXTURE0 + _UNITS[name])
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._textures[name])
        gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, stored, width, height, 0, channels, number, address)
        for setting in (gl.GL_TEXTURE_MIN_FILTER, gl.GL_TEXTURE_MAG_FILTER):
            gl.glTexParameteri(gl.GL_TEXTURE_2D, setting, gl.GL_LINEAR if name in _SMOOTHED else gl.GL_NEAREST)
        for setting in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):
            gl.glTexParameteri(gl.GL_TEXTURE_2D, setting, gl.GL_CLAMP_TO_EDGE)

    def _target(self, name: str, size: tuple[int, int]) -> int:
        if self._target_sizes.get(name) != size:
            self._target_sizes[name] = size
            self._fill(name, *size, None)
            gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._targets[name])
            gl.glFramebufferTexture(gl.GL_FRAMEBUFFER, gl.GL_COLOR_ATTACHMENT0, self._textures[name], 0)
            if gl.glCheckFramebufferStatus(gl.GL_FRAMEBUFFER) != gl.GL_FRAMEBUFFER_COMPLETE:
                raise DefiladeError(f"this OpenGL cannot draw a picture of {size[0]}x{size[1]}")
        return self._targets[name]
