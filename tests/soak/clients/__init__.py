"""The kinds of client."""
