"""The bundled battles."""
