// A unit's cone of vision, cut to the cells that it has a line to. The result is premultiplied.
uniform sampler2D views;  // 1 for those cells
in vec2 at;               // x is straight ahead
flat in vec4 colour, details;  // where the unit is in `views`; half the cone's angle; its length in cells
flat in vec2 half_size, facing;
out vec4 result;

void main() {
    float radius = half_size.x, away = length(at), cell = radius / details.w;
    vec2 offset = (at.x * facing + at.y * vec2(-facing.y, facing.x)) / cell;
    float line = texture(views, (details.xy + offset) / vec2(textureSize(views, 0))).r;
    float side = details.z > 3.14 ? radius : away * sin(clamp(details.z - abs(atan(at.y, at.x)), -1.57, 1.57));
    float depth = min(min(radius - away, side), line > 0.99 ? radius : (line - 0.5) * cell);  // in pixels
    float rim = clamp(1.8 - depth, 0.0, 1.0), wash = mix(0.26, 0.09, away / radius);
    result = vec4(colour.rgb, 0.8) * colour.a * clamp(depth + 0.5, 0.0, 1.0) * mix(wash, 0.42, rim);
}
