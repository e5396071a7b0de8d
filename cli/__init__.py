"""The `penjing` and `bench` commands: parse, call, print."""
