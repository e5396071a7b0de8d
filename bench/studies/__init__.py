"""Studies of why an encoder compresses. Each is a module with `METHOD`, and `run` for one seed."""
