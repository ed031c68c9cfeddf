"""A battle's state: columns for kernels, an esper world for components, and the phases of a tick."""
