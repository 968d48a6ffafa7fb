"""The source files that frames name: finding, reading and colouring them."""
