"""The notifiers that ship with the package. Projects name them through `notifiers`."""
