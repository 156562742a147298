format: 1
name: Cortex
# The manual and the tests quote instruction files; they are not atoms.
include: [catalogue/]
