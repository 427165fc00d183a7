"""One file for each fault. It has `stage`, the `MINUTES` to wait after that, and the `EXPECTED` answer."""
