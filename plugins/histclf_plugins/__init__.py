"""The built-in methods, one plugin to a package."""
