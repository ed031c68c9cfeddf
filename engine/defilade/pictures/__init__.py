"""Pictures that need no OpenGL, and the colours that they share with the viewer. Only `plot` and `notebook` draw."""
