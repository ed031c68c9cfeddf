// Six vertices a sprite, which read its row themselves: software GL is slow at instancing.
uniform sampler2D rows;
uniform vec2 screen;
uniform float scale;
out vec2 at;  // from the sprite's middle, in pixels
flat out vec4 colour, details;
flat out vec2 half_size, facing;
flat out int shape;

void main() {
    int sprite = gl_VertexID / 6, corner = gl_VertexID % 6;
    ivec2 row = ivec2(sprite % SPRITES_ACROSS * 4, sprite / SPRITES_ACROSS);
    vec4 place = texelFetch(rows, row, 0) * scale, kind = texelFetch(rows, row + ivec2(2, 0), 0);
    colour = texelFetch(rows, row + ivec2(1, 0), 0);
    details = texelFetch(rows, row + ivec2(3, 0), 0);
    shape = int(kind.x);
    half_size = place.zw;
    facing = vec2(cos(kind.y), sin(kind.y));
    if (shape == BOX || shape == DASHED) details.xy *= scale;
    at = (vec2((22 >> corner) & 1, (52 >> corner) & 1) * 2.0 - 1.0) * (half_size + (shape == GLYPH ? 0.0 : 1.0));
    // A unit's body stays upright, so that a square never looks like a diamond.
    vec2 turned = shape == UNIT ? at : at.x * facing + at.y * vec2(-facing.y, facing.x);
    gl_Position = vec4(((place.xy + turned) / screen * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
