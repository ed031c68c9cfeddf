// Flat colours of cells, over the ground. The result is premultiplied.
uniform sampler2D paint;
uniform vec2 origin;
uniform vec2 size;  // of the texture, in pixels
out vec4 result;

void main() {
    vec2 place = (gl_FragCoord.xy - origin) / vec2(size.x, -size.y);
    result = texture(paint, place) * float(all(equal(place, clamp(place, 0.0, 1.0))));
}
